#include "text/unicode.hpp"

#include <algorithm>
#include <array>

#include "text/utf8.hpp"

namespace spamsvm::text {
namespace {

struct KindRun {
    char32_t code;  // the first of the run
    Kind kind;
};

struct Fold {
    char32_t code;
    char32_t to[5];
};

struct Twin {
    char32_t code;
    char ascii;
};

#include "text/unicode_tables.inc"

// The last entry at or below `c`, or the first if there is none.
template <class Entry, std::size_t size>
const Entry& nearest(const Entry (&table)[size], char32_t c) {
    const auto below = [](char32_t code, const Entry& entry) { return code < entry.code; };
    return *(std::upper_bound(table + 1, table + size, c, below) - 1);
}

Character search(char32_t c) {
    if (is_stray_byte(c)) return {Kind::letter, 0, {}};
    const Fold& fold = nearest(folds, c);
    const Twin& twin = nearest(latin_twins, c);
    return {nearest(kind_runs, c).kind, twin.code == c ? twin.ascii : '\0',
            fold.code == c ? fold.to : U""};
}

// A text uses few characters many times, so each is searched for once.
struct Remembered {
    char32_t code;
    Character character;
};
thread_local std::array<Remembered, 1024> remembered{};

}  // namespace

Character look_up(char32_t c) {
    Remembered& slot = remembered[c % remembered.size()];
    if (slot.code != c) slot = {c, search(c)};
    return slot.character;
}

Kind kind_of(char32_t c) { return look_up(c).kind; }

char32_t twin_in(Kind script, char32_t ascii) {
    if (script == Kind::cyrillic) return cyrillic_twin_of_ascii[ascii];
    return script == Kind::greek ? greek_twin_of_ascii[ascii] : 0;
}

}  // namespace spamsvm::text
