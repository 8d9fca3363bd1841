#include "mail/header.hpp"

#include <algorithm>
#include <utility>

#include "text/ascii.hpp"
#include "text/search.hpp"

namespace spamsvm::mail {
namespace {

using Text = std::string_view;

constexpr std::size_t usual_fields = 64;

bool is_indent(char c) { return c == ' ' || c == '\t'; }

struct WrittenField {
    Text name, value;
    std::size_t end;
};

// Returns the field that starts at `start`, with its continuation lines, if one does.
std::optional<WrittenField> field_at(Text text, std::size_t start) {
    std::size_t at = start;
    while (at < text.size() && text[at] > ' ' && text[at] <= '~' && text[at] != ':') ++at;
    const Text name = text.substr(start, at - start);
    while (at < text.size() && is_indent(text[at])) ++at;
    if (name.empty() || at == text.size() || text[at] != ':') return std::nullopt;
    std::size_t end = at;
    do {
        end = std::min(text.find('\n', end + 1), text.size());
    } while (end + 1 < text.size() && is_indent(text[end + 1]));
    return WrittenField{name, text.substr(at + 1, end - at - 1), end};
}

// Lines that are no fields are passed by.
template <class Use>
void for_each_field(Text text, std::size_t start, const Use& use) {
    while (start < text.size()) {
        const auto field = field_at(text, start);
        if (field) use(*field);
        start = (field ? field->end : std::min(text.find('\n', start), text.size())) + 1;
    }
}

// Returns where the fields stop, and where the body begins.
std::pair<std::size_t, std::size_t> bounds_of(Text text, std::size_t most) {
    std::size_t stop = std::min(text::find(text, "\n\n"), text.size() - (text.back() == '\n'));
    const Text lines = text.substr(0, stop);
    const std::size_t last_line = lines.rfind('\n') + 1;
    if (is_indent(lines[last_line]) || field_at(lines, last_line))
        return {stop, std::min(stop + 2, text.size())};
    // The blank line is missing, and text follows the fields at once.
    const Text searched = lines.substr(0, most);
    stop = 0;
    for_each_field(searched, 0, [&](const WrittenField& field) {
        stop = std::min(field.end + 1, searched.size());
    });
    return {stop, stop};
}

}  // namespace

Header::Header(Text text, HeaderLimits limits) {
    if (!field_at(text, 0)) {
        body_start_ = text.substr(0, 1) == "\n";
        return;
    }
    const auto [stop, body] = bounds_of(text, limits.bytes);
    body_start_ = body;
    const auto take = [&](const WrittenField& field) {
        // White space goes first, so that padding pushes nothing past the limit.
        const bool is_long = field.value.size() > limits.field_bytes;
        add(field.name, is_long ? on_one_line(field.value, limits.field_bytes) : field.value);
    };
    const Text lines = text.substr(0, stop);
    text_.reserve(std::min(stop, limits.bytes));
    fields_.reserve(std::min(usual_fields, stop / 8));
    if (stop <= limits.bytes) {
        for_each_field(lines, 0, take);
        return;
    }
    const std::size_t cut = lines.substr(0, limits.bytes).rfind('\n');
    if (cut != Text::npos) for_each_field(lines.substr(0, cut), 0, take);
    std::vector<Text> wanted{"content-type", "content-transfer-encoding", "content-disposition",
                             "subject", "from"};
    const std::size_t rest = std::min(cut != Text::npos ? cut : lines.find('\n'), stop) + 1;
    for_each_field(lines, rest, [&](const WrittenField& field) {
        const auto is_it = [&](Text name) { return text::equals(field.name, name); };
        if (const auto it = std::find_if(wanted.begin(), wanted.end(), is_it); it != wanted.end()) {
            wanted.erase(it);
            take(field);
        }
    });
}

void Header::add(Text name, Text value) {
    const auto place = [&] { return static_cast<std::uint32_t>(text_.size()); };
    Places places{place(), 0, 0};
    text_.append(name);
    places.value = place();
    char* const added = text_.data() + places.name;
    std::transform(added, added + name.size(), added, text::to_lower<char>);
    text_.append(value);
    places.end = place();
    fields_.push_back(places);
}

std::optional<Text> Header::first(Text wanted) const {
    for (std::size_t k = 0; k < size(); ++k) {
        if (is_named(k, wanted)) return value(k);
    }
    return std::nullopt;
}

std::string on_one_line(Text value, std::size_t most) {
    std::string line;
    line.reserve(std::min(value.size(), most));
    const auto in_word = [](char c) { return !text::is_space(c); };
    text::for_each_run(value, in_word, [&](Text word) {
        if (line.size() < most) line.append(!line.empty(), ' ').append(word.substr(0, most));
    });
    line.resize(std::min(line.size(), most));
    return line;
}

}  // namespace spamsvm::mail
