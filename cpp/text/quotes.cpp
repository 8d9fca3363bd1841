#include "text/quotes.hpp"

#include <algorithm>
#include <optional>
#include <string>

#include "text/ascii.hpp"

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
constexpr View sender_labels[] = {"from:", "von:", "da:", "de:", "van:"};
constexpr View date_labels[] = {
    "sent:", "date:", "gesendet:", "inviato:", "envoyé", "enviado", "verzonden:"};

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
    return (is_ruled(line) || starts_with(line, "begin f")) &&
           contains(line.substr(0, longest_introduction), "forwarded");
}

bool is_heading(View line) { return is_ruled(line) && starts_with_any(line, headings); }

// As in "On Monday, Ada wrote:".
bool is_attribution(View line) {
    if (line.empty() || line.back() != ':' || line.size() > longest_introduction) return false;
    const std::string text = squeezed(line);
    return std::any_of(std::begin(verbs), std::end(verbs),
                       [&](View verb) { return text.find(verb) != text.npos; });
}

// This spares nearly every line the full comparison.
bool may_be_sender_label(View line) {
    const char first = to_lower(line[0]);
    return (first == 'f' || first == 'v' || first == 'd' || first == '*') &&
           line.substr(0, 8).find(':') != line.npos;
}

// Outlook copies the header of the earlier message: "From: ...", then "Sent: ...".
bool is_copied_header(View line, View next_line) {
    return line.size() > 1 && may_be_sender_label(line) && starts_with_any(line, sender_labels) &&
           starts_with_any(next_line, date_labels);
}

class QuoteFinder {
public:
    QuoteFinder(View text, const std::vector<Range>& marked) : text_(text), marked_(marked) {}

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
                        announces_forward(line) || (is_forward_ && announces_forward(previous_));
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
        if (!is_forward_ && is_copied_header(previous_, line)) return previous_start_;
        if (starts_with(previous_, "on ") && is_attribution(previous_)) return previous_start_;
        return is_heading(line) ? std::optional(start) : std::nullopt;
    }

    void add(std::size_t start, std::size_t end) {
        if (!ranges_.empty() && ranges_.back().end == start) {
            ranges_.back().end = end;
        } else {
            ranges_.push_back({start, end});
        }
    }

    View text_;
    const std::vector<Range>& marked_;
    std::size_t next_marked_ = 0;
    bool is_forward_ = false;  // whether the last line or the one before announced one
    View previous_;            // the last line with text, unless that was quoted
    std::size_t previous_start_ = 0;
    std::vector<Range> ranges_;
};

}  // namespace

std::vector<Range> quoted_ranges(View text, const std::vector<Range>& marked) {
    return QuoteFinder(text, marked).find();
}

}  // namespace spamsvm::text
