#include "text/folding.hpp"

#include <algorithm>
#include <optional>

#include "text/ascii.hpp"
#include "text/unicode.hpp"
#include "text/utf8.hpp"

namespace spamsvm::text {
namespace {

constexpr char32_t right_to_left_override = 0x202E;
constexpr char32_t pop_direction = 0x202C;

constexpr bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

// Small capitals, and circled, wide and mathematical letters; not accents or ligatures.
bool is_styled(char32_t c, const Character& character) {
    const bool accented = c < 0x1D00 || (c >= 0x1E00 && c < 0x1F00);
    return !accented && character.fold.size() == 1 && is_alpha(character.fold[0]);
}

// Which scripts the letters of a word belong to, and which they could pass for.
struct Scripts {
    bool has_latin = false;
    std::optional<Kind> foreign;
    bool passes_for_latin = true;
    bool passes_for_foreign = true;

    explicit Scripts(std::u32string_view word) {
        for (const char32_t c : word) {
            if (c < 0x80) {
                has_latin |= is_alpha(c);
            } else if (const Character character = look_up(c);
                       character.kind != Kind::latin && !is_styled(c, character)) {
                foreign = character.kind;
                passes_for_latin &= character.latin_twin != 0;
            }
        }
        for (const char32_t c : word) {
            if (foreign && is_alpha(c)) passes_for_foreign &= twin_in(*foreign, c) != 0;
        }
    }
};

class Folder {
public:
    Folder(std::string_view utf8, Disguises& seen) : in_(utf8), seen_(seen) {
        out_.reserve(utf8.size());
    }

    std::u32string fold() && {
        while (at_ < in_.size()) {
            take_plain_ascii();
            if (at_ < in_.size()) take_word_or_character();
        }
        end_override();
        if (!out_.empty() && out_.back() == ' ') out_.pop_back();
        return std::move(out_);
    }

private:
    // The quick path. It stops at the start of the first word that holds anything else.
    void take_plain_ascii() {
        std::size_t end = at_;
        while (end < in_.size() && is_plain(in_[end])) ++end;
        if (end < in_.size()) {
            while (end > at_ && is_alnum(in_[end - 1])) --end;
        }
        std::size_t size = out_.size();
        bool after_space = size == 0 || out_.back() == ' ';
        bool has_letters = false;
        out_.resize(size + end - at_);
        for (const char c : in_.substr(at_, end - at_)) {
            const bool space = c <= ' ';
            out_[size] = space ? U' ' : static_cast<char32_t>(to_lower(c));
            size += !(space && after_space);
            after_space = space;
            has_letters |= is_alpha(c);
        }
        out_.resize(size);
        latin_context_ |= has_letters;
        at_ = end;
    }

    bool is_plain(char c) const {
        return is_ascii(c) && (c >= ' ' || is_space(c)) && !(c == '\n' && override_start_);
    }

    void take_word_or_character() {
        const std::size_t start = at_;
        word_.clear();
        for (bool after_invisible = false; at_ < in_.size();) {
            const std::size_t before = at_;
            const char32_t c = next_char(in_, at_);
            const Kind kind = word_kind(c);
            if (kind < Kind::space) {
                after_invisible |= kind == Kind::invisible && c != U'\u00AD';
            } else if (kind >= Kind::latin) {
                // Many other scripts need joiners inside their words.
                const bool needs_none = kind != Kind::letter && !word_.empty();
                seen_.invisible_characters |= after_invisible && needs_none;
                after_invisible = false;
                word_.push_back(c);
            } else if (before == start) {
                return put_separator(c, kind);
            } else {
                at_ = before;
                break;
            }
        }
        put_word();
    }

    static Kind word_kind(char32_t c) {
        if (c == right_to_left_override || c == pop_direction) return Kind::symbol;
        if (c >= 0x80) {
            const Character character = look_up(c);
            return is_styled(c, character) ? Kind::latin : character.kind;
        }
        if (is_alnum(c)) return Kind::latin;
        return is_space(c) ? Kind::space : c < ' ' ? Kind::invisible : Kind::symbol;
    }

    // A word that could be read in either script follows the last one that could not.
    void put_word() {
        const Scripts scripts(word_);
        const bool mixed = scripts.foreign && scripts.has_latin;
        const bool either = scripts.passes_for_latin && scripts.passes_for_foreign;
        if (scripts.foreign ? !either : scripts.has_latin)
            latin_context_ = scripts.passes_for_latin;
        const bool as_latin = scripts.passes_for_latin && latin_context_;
        const bool as_foreign = mixed && !as_latin && scripts.passes_for_foreign;
        seen_.look_alikes |= mixed && (as_latin || as_foreign);
        for (const char32_t c : word_) {
            if (c < 0x80) {
                put(as_foreign && is_alpha(c) ? twin_in(*scripts.foreign, c) : to_lower(c));
            } else if (const char twin = look_up(c).latin_twin; twin && as_latin) {
                put(static_cast<char32_t>(to_lower(twin)));
            } else {
                put_folded(c);
            }
        }
    }

    void put_separator(char32_t c, Kind kind) {
        if (c == '\n' || c == pop_direction) end_override();
        if (c == right_to_left_override && !override_start_) override_start_ = out_.size();
        if (c == right_to_left_override || c == pop_direction) return;
        if (kind == Kind::space) return put(' ');
        c < 0x80 ? put(c) : put_folded(c);
    }

    void put_folded(char32_t c) {
        const Character character = look_up(c);
        seen_.styled_letters |= is_styled(c, character);
        if (character.fold.empty()) put(c);
        for (const char32_t folded : character.fold) put(folded);
    }

    void put(char32_t c) {
        if (c != ' ' || (!out_.empty() && out_.back() != ' ')) out_.push_back(c);
    }

    void end_override() {
        if (!override_start_) return;
        std::reverse(out_.begin() + static_cast<std::ptrdiff_t>(*override_start_), out_.end());
        seen_.reversed_text = true;
        override_start_.reset();
    }

    std::string_view in_;
    Disguises& seen_;
    std::size_t at_ = 0;
    std::u32string out_;
    std::u32string word_;
    bool latin_context_ = true;
    std::optional<std::size_t> override_start_;
};

}  // namespace

std::u32string fold(std::string_view utf8, Disguises& seen) { return Folder(utf8, seen).fold(); }

}  // namespace spamsvm::text
