#include "text/copied_header.hpp"

#include <algorithm>
#include <optional>
#include <string>

#include "text/ascii.hpp"
#include "text/folding.hpp"
#include "text/utf8.hpp"

namespace spamsvm::text {
namespace {

using View = std::string_view;

constexpr std::size_t longest_label = 48, most_label_words = 3, longest_value = 300;
constexpr std::size_t most_lines = 12, most_bytes = 4000;
constexpr View wide_colon = "\uFF1A";

// These need no more than the first two lines. They are folded, and have no spaces.
constexpr View sender_labels[] = {"from", "von", "da", "de", "van"};
constexpr View date_labels[] = {"sent",   "date",    "gesendet", "inviato",
                                "envoye", "enviado", "verzonden"};

struct Labelled {
    View label, value;
};

std::optional<Labelled> labelled(View line) {
    std::size_t words = 0;
    for (std::size_t at = 0; at < std::min(line.size(), longest_label); ++at) {
        const char c = line[at];
        const bool is_wide = c == wide_colon[0] && line.substr(at, wide_colon.size()) == wide_colon;
        if (c == ':' || is_wide) {
            const View value = line.substr(at + (is_wide ? wide_colon.size() : 1), longest_value);
            if (words == 0 || starts_with(value, "//")) break;
            return Labelled{line.substr(0, at), value};
        }
        const bool in_word = is_alpha(c) || (c & 0x80);
        words += in_word && (words == 0 || line[at - 1] == ' ');
        if (words > most_label_words ||
            !(in_word || c == ' ' || c == '\t' || c == '*' || c == '-' || c == '.'))
            break;
    }
    return std::nullopt;
}

std::string squeezed(View text) {
    Disguises ignored;
    std::string folded = to_utf8(fold(text, ignored));
    const auto is_trim = [](char c) { return c == ' ' || c == '*' || c == '-'; };
    folded.erase(std::remove_if(folded.begin(), folded.end(), is_trim), folded.end());
    return folded;
}

// A year and a time of day, in any order and with any names of months.
bool is_date(View value) {
    std::size_t numbers = 0;
    bool has_time = false;
    for_each_run(value, is_digit<char>, [&](View digits) {
        const auto at = static_cast<std::size_t>(digits.data() - value.data());
        ++numbers;
        has_time |= digits.size() == 2 && at >= 2 && is_digit(value[at - 2]) &&
                    View(":.h").find(value[at - 1]) != View::npos;
    });
    return has_time && numbers >= 4;
}

// The reply's subject is the copied one, after something like "Re:".
bool is_echoed(View value, View subject) {
    const std::string copied = squeezed(value), own = squeezed(subject.substr(0, longest_value));
    const View topic = View(copied).substr(copied.rfind(':') + 1);
    return !topic.empty() && topic == View(own).substr(own.rfind(':') + 1);
}

View next_line(View& text) {
    text = text.substr(0, most_bytes);
    while (!text.empty() && is_space(text[0])) text.remove_prefix(1);
    const View line = text.substr(0, text.find('\n'));
    text.remove_prefix(line.size());
    return line;
}

}  // namespace

bool starts_with_copied_header(View text, View subject) {
    // Every line comes through here, and few have a colon so early.
    const View start = text.substr(0, longest_label);
    if (start.find(':') == start.npos && start.find(wide_colon[0]) == start.npos) return false;
    if (!labelled(text)) return false;
    const auto sender = labelled(next_line(text)), second = labelled(next_line(text));
    if (!sender || !second) return false;
    if (is_among(squeezed(sender->label), sender_labels)) {
        const std::string label = squeezed(second->label);
        const auto begins = [&](View known) { return starts_with(label, known); };
        if (std::any_of(std::begin(date_labels), std::end(date_labels), begins)) return true;
    }
    std::size_t fields = 2;
    bool has_date = is_date(second->value), has_subject = false;
    View previous = second->value;
    for (std::size_t lines = 2; lines < most_lines && !has_subject; ++lines) {
        const View line = next_line(text);
        const auto field = labelled(line);
        const bool continues_recipients = previous.find(';') != View::npos && !line.empty();
        if (!field && !continues_recipients) break;
        previous = line;
        if (!field) continue;
        has_date |= ++fields <= 4 && is_date(field->value);
        if (fields >= 4 && !has_date) return false;
        has_subject = has_date && is_echoed(field->value, subject);
    }
    const bool has_address = sender->value.find('@') != View::npos;
    return has_date && (fields >= 4) + has_address + has_subject >= 2;
}

}  // namespace spamsvm::text
