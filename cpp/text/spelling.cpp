#include "text/spelling.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include "text/ascii.hpp"
#include "text/quotes.hpp"
#include "text/unicode.hpp"
#include "text/utf8.hpp"

namespace spamsvm::text {
namespace {

constexpr std::size_t longest_gap = 8;
constexpr std::size_t most_letters = 100'000;

bool is_letter_or_digit(char32_t c) {
    if (c < 0x80) return is_alnum(c);
    const Character character = look_up(c);
    const bool is_styled = character.fold.size() == 1 && is_alpha(character.fold[0]);
    return !is_stray_byte(c) && (character.kind >= Kind::latin || is_styled);
}

// Takes the letters that stand alone, a row of them at a time, and finds the gaps inside words.
class Joiner {
public:
    explicit Joiner(std::string_view text) : text_(text) {}

    void add(Range letter) {
        if (letters_left_ == 0) return;
        --letters_left_;
        row_.push_back(letter);
    }

    // The gap between letters is the commonest one. Any other parts two words.
    void end_row() {
        if (row_.size() >= least_spelled_letters) {
            std::map<std::string_view, std::size_t> counts;
            for (std::size_t k = 1; k < row_.size(); ++k) ++counts[gap_before(k)];
            const auto fewer = [](const auto& a, const auto& b) { return a.second < b.second; };
            const std::string_view gap =
                std::max_element(counts.begin(), counts.end(), fewer)->first;
            if (is_spacing(gap) && spells_a_word(gap)) {
                for (std::size_t k = 1; k < row_.size(); ++k) {
                    if (gap_before(k) == gap) gaps_.push_back({row_[k - 1].end, row_[k].start});
                }
            }
        }
        row_.clear();
    }

    std::optional<std::string> joined() const {
        if (gaps_.empty()) return std::nullopt;
        std::string result;
        std::size_t position = 0;
        for (const auto& [start, end] : gaps_) {
            result.append(text_.substr(position, start - position));
            position = end;
        }
        return result.append(text_.substr(position));
    }

private:
    std::string_view gap_before(std::size_t k) const {
        return text_.substr(row_[k - 1].end, row_[k].start - row_[k - 1].end);
    }

    // Lists and program code have commas and brackets between their letters.
    static bool is_spacing(std::string_view gap) {
        return gap.size() <= longest_gap && gap.find_first_of(",;()[]{}=&%\\\"'") == gap.npos;
    }

    bool spells_a_word(std::string_view gap) const {
        std::size_t letters = 0, digits = 0;
        for (std::size_t k = 0; k < row_.size(); ++k) {
            if (k > 0 && gap_before(k) != gap) letters = digits = 0;
            ++(is_digit(text_[row_[k].start]) ? digits : letters);
            if (letters >= least_spelled_letters && letters > digits) return true;
        }
        return false;
    }

    std::string_view text_;
    std::vector<Range> row_, gaps_;
    std::size_t letters_left_ = most_letters;
};

}  // namespace

std::optional<std::string> with_spelled_words_joined(std::string_view utf8) {
    Joiner joiner(utf8);
    Range word{0, 0};
    std::size_t length = 0;
    const auto end_word = [&] {
        if (length == 1) joiner.add(word);
        if (length > 1) joiner.end_row();
        length = 0;
    };
    for (std::size_t at = 0; at < utf8.size();) {
        const std::size_t start = at;
        const char32_t c = next_char(utf8, at);
        if (is_letter_or_digit(c)) {
            word = {start, at};
            ++length;
        } else if (length > 0 && c >= 0x80 && kind_of(c) < Kind::space) {
            word.end = at;  // an accent, or something invisible
        } else {
            end_word();
        }
    }
    end_word();
    joiner.end_row();
    return joiner.joined();
}

}  // namespace spamsvm::text
