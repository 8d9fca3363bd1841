#include "text/quotes.hpp"

#include <algorithm>
#include <optional>
#include <string>

#include "text/ascii.hpp"
#include "text/copied_header.hpp"
#include "text/unicode.hpp"
#include "text/utf8.hpp"

namespace spamsvm::text {
namespace {

using View = std::string_view;

constexpr std::size_t longest_introduction = 200;

// Lines are compared in lower case and without their spaces and dashes.
constexpr View headings[] = {"originalmessage",    "ursprünglichenachricht", "originalnachricht",
                             "messaggiooriginale", "messaged'origine",       "mensajeoriginal",
                             "mensagemoriginal",   "oorspronkelijkbericht"};
constexpr View verbs[] = {"wrote:",    "writes:",   "schrieb", "hascritto:", "écrit",
                          "escribió:", "escreveu:", "schreef", "skrev"};
constexpr View forwarding_words[] = {"forwarded",    "weitergeleitet", "transféré",
                                     "inoltrato",    "reenviado",      "encaminhad",
                                     "doorgestuurd", "videresendt",    "vidarebefordrat"};

std::string squeezed(View line) {
    std::string rest;
    for (const char c : line.substr(0, longest_introduction)) {
        if (!is_space(c) && c != '-' && c != '*') rest += to_lower(c);
    }
    return rest;
}

template <std::size_t size>
bool starts_with_any(View line, const View (&prefixes)[size]) {
    const std::string text = squeezed(line);
    return std::any_of(prefixes, prefixes + size, [&](View p) { return starts_with(text, p); });
}

bool is_ruled(View line) { return starts_with(line, "--") || starts_with(line, "- -"); }

// What is forwarded is what the sender wants read, though it has a copied header too.
bool announces_forward(View line) {
    if (!is_ruled(line) && !starts_with(line, "begin f")) return false;
    const std::string start = lowered(line.substr(0, longest_introduction));
    return std::any_of(std::begin(forwarding_words), std::end(forwarding_words),
                       [&](View word) { return start.find(word) != start.npos; });
}

bool is_heading(View line) { return is_ruled(line) && starts_with_any(line, headings); }

// As in "On Monday, Ada wrote:".
bool is_attribution(View line) {
    if (line.empty() || line.back() != ':' || line.size() > longest_introduction) return false;
    const std::string text = squeezed(line);
    return std::any_of(std::begin(verbs), std::end(verbs),
                       [&](View verb) { return text.find(verb) != text.npos; });
}

class QuoteFinder {
public:
    QuoteFinder(View text, const std::vector<Range>& marked, View subject)
        : text_(text), subject_(subject), marked_(marked) {}

    std::vector<Range> find() && {
        for (std::size_t start = 0; start < text_.size();) {
            const std::optional<std::size_t> marked_end = end_of_marked(start);
            const std::size_t end =
                marked_end ? *marked_end : std::min(text_.find('\n', start), text_.size() - 1) + 1;
            const View line = trimmed(text_.substr(start, end - start));
            if (!line.empty()) {
                if (marked_end || line[0] == '>') {
                    add(is_attribution(previous_) ? previous_start_ : start, end);
                    previous_ = {};
                } else if (const auto thread = start_of_thread(line, start)) {
                    add(*thread, text_.size());
                    break;
                } else {
                    is_forward_ =
                        announces_forward(line) || (is_forward_ && line.find(':') != line.npos);
                    previous_ = line, previous_start_ = start;
                }
            }
            start = end;
        }
        return std::move(ranges_);
    }

private:
    // Markup that quotes is a block, so it begins with a line.
    std::optional<std::size_t> end_of_marked(std::size_t at) {
        while (next_marked_ < marked_.size() && marked_[next_marked_].end <= at) ++next_marked_;
        if (next_marked_ == marked_.size() || marked_[next_marked_].start > at) return std::nullopt;
        return marked_[next_marked_].end;
    }

    // Finds where an earlier message begins that has no mark on its lines, if this line shows one.
    std::optional<std::size_t> start_of_thread(View line, std::size_t start) const {
        if (starts_with(previous_, "on ") && is_attribution(previous_)) return previous_start_;
        const View rest = text_.substr(static_cast<std::size_t>(line.data() - text_.data()));
        const bool is_copy = !is_forward_ && starts_with_copied_header(rest, subject_);
        return is_copy || is_heading(line) ? std::optional(start) : std::nullopt;
    }

    void add(std::size_t start, std::size_t end) {
        if (!ranges_.empty() && ranges_.back().end == start) {
            ranges_.back().end = end;
        } else {
            ranges_.push_back({start, end});
        }
    }

    View text_, subject_;
    const std::vector<Range>& marked_;
    std::size_t next_marked_ = 0;
    bool is_forward_ = false;  // whether one was announced, and only its header has followed
    View previous_;            // the last line with text, unless that was quoted
    std::size_t previous_start_ = 0;
    std::vector<Range> ranges_;
};

}  // namespace

std::vector<Range> quoted_ranges(View text, const std::vector<Range>& marked, View subject) {
    return QuoteFinder(text, marked, subject).find();
}

bool is_blank(View utf8) {
    std::size_t marks = 0;
    for (std::size_t at = 0; at < utf8.size();) {
        const char32_t c = next_char(utf8, at);
        if (c < 0x80 ? c <= ' ' : kind_of(c) <= Kind::space) continue;
        if (++marks > 1 || c == '>' || (c < 0x80 ? is_alnum(c) : kind_of(c) != Kind::symbol))
            return false;
    }
    return true;
}

std::size_t start_of_filler(View text) {
    std::optional<std::size_t> blank_lines;  // since the last line with text
    for (std::size_t start = 0, end; start < text.size(); start = end + 1) {
        end = std::min(text.find('\n', start), text.size());
        if (!is_blank(text.substr(start, end - start))) {
            if (blank_lines >= lines_out_of_sight) return start;
            blank_lines = 0;
        } else if (blank_lines) {
            ++*blank_lines;
        }
    }
    return View::npos;
}

}  // namespace spamsvm::text
