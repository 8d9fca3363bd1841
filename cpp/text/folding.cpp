#include "text/folding.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "text/ascii.hpp"
#include "text/search.hpp"
#include "text/unicode.hpp"
#include "text/utf8.hpp"

namespace spamsvm::text {
namespace {

constexpr char32_t right_to_left_override = 0x202E;
constexpr char32_t pop_direction = 0x202C;

// What each byte of printable ASCII or white space folds to; 0 for any other.
constexpr std::array<char32_t, 256> plain_folds = [] {
    std::array<char32_t, 256> folds{};
    for (char32_t c = 0; c < 0x80; ++c) folds[c] = is_space(c) ? ' ' : c < ' ' ? 0 : to_lower(c);
    return folds;
}();

// Folds a block of printable ASCII with single spaces or line ends, as most are, and no other.
// The byte before it is read too.
bool fold_block(const char* source, char32_t* target) {
    const Bytes bytes = bytes_at(source), is_blank = (bytes == ' ') | (bytes == '\n');
    if (any_of(((bytes < ' ') & ~is_blank) | (is_blank & (bytes_at(source - 1) <= ' '))))
        return false;
    const Bytes folded =
        is_blank ? Bytes{} + ' ' : bytes | ((bytes >= 'A') & (bytes <= 'Z') & 0x20);
    unsigned char narrow[sizeof folded];
    std::memcpy(narrow, &folded, sizeof folded);
    std::copy(std::begin(narrow), std::end(narrow), target);
    return true;
}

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
    Folder(std::string_view utf8, Disguises& seen) : in_(utf8), seen_(seen) {}

    std::u32string fold() && {
        while (at_ < in_.size()) {
            if (!override_start_) take_plain_ascii();
            if (at_ < in_.size()) take_word_or_character();
        }
        end_override();
        out_.resize(size_ - (size_ > 0 && out_[size_ - 1] == ' '));
        return std::move(out_);
    }

private:
    // The quick path. It stops at the start of the first word that holds anything else.
    void take_plain_ascii() {
        const std::string_view rest = in_.substr(at_);
        make_room(rest.size());
        char32_t* const out = out_.data();
        std::size_t read = 0, size = size_;
        for (std::size_t end = 0; read == end && read < rest.size();) {
            while (read > 0 && read + sizeof(Bytes) <= rest.size() &&
                   fold_block(&rest[read], out + size)) {
                read += sizeof(Bytes);
                size += sizeof(Bytes);
            }
            end = std::min(read + sizeof(Bytes), rest.size());
            for (bool after_space = size == 0 || out[size - 1] == ' '; read < end; ++read) {
                const char32_t c = plain_folds[static_cast<unsigned char>(rest[read])];
                if (c == 0) break;
                out[size] = c;
                size += !(after_space & (c == ' '));
                after_space = c == ' ';
            }
        }
        for (const bool stopped = read < rest.size();
             stopped && read && is_alnum(rest[read - 1]);) {
            --read;
            --size;
        }
        latin_context_ |= std::any_of(rest.begin(), rest.begin() + read, is_alpha<char>);
        at_ += read;
        size_ = size;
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
        if (c == right_to_left_override && !override_start_) override_start_ = size_;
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
        make_room(1);
        if (c != ' ' || !is_after_space()) out_[size_++] = c;
    }

    bool is_after_space() const { return size_ == 0 || out_[size_ - 1] == ' '; }

    void make_room(std::size_t more) {
        if (size_ + more > out_.size()) out_.resize(std::max(size_ + more, out_.size() / 2 * 3));
    }

    void end_override() {
        if (!override_start_) return;
        std::reverse(out_.data() + *override_start_, out_.data() + size_);
        seen_.reversed_text = true;
        override_start_.reset();
    }

    std::string_view in_;
    Disguises& seen_;
    std::size_t at_ = 0;
    std::u32string out_;  // the first size_ characters are the result so far
    std::size_t size_ = 0;
    std::u32string word_;
    bool latin_context_ = true;
    std::optional<std::size_t> override_start_;
};

}  // namespace

std::u32string fold(std::string_view utf8, Disguises& seen) { return Folder(utf8, seen).fold(); }

}  // namespace spamsvm::text
