#pragma once

#include <algorithm>
#include <string_view>

#include "text/quotes.hpp"

namespace spamsvm::html {

// Follows how many lines a reader has to scroll past since the last thing that could be seen.
class BlankSpace {
public:
    // Returns whether this is the first thing to be seen below screens of nothing.
    bool add_content() {
        const bool is_far_below = has_content_ && lines_ >= text::lines_out_of_sight;
        lines_ = 0;
        has_content_ = true;
        has_open_line_ = in_tall_box_ = false;
        return is_far_below;
    }

    // Ordinary white space takes no room in HTML, but a no-break space fills a line.
    void add_blank_text(std::string_view text, bool keeps_lines) {
        has_open_line_ |=
            std::any_of(text.begin(), text.end(), [](unsigned char c) { return c > ' '; });
        if (keeps_lines)
            lines_ += static_cast<std::size_t>(std::count(text.begin(), text.end(), '\n'));
    }

    void end_line(bool is_forced) {
        lines_ += is_forced || has_open_line_;
        has_open_line_ = false;
    }

    void skip_screens() { lines_ += text::lines_out_of_sight; }
    void start_tall_box() { in_tall_box_ = true; }
    void end_box() {
        if (in_tall_box_) skip_screens();
        end_line(false);
    }

private:
    std::size_t lines_ = 0;
    bool has_content_ = false, has_open_line_ = false;
    bool in_tall_box_ = false;  // with nothing in it so far
};

}  // namespace spamsvm::html
