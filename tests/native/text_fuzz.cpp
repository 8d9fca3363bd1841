// Feeds the parser and the tokenizer seeded mixtures of markup, odd characters and random bytes.
// `make sanitize` builds it with the address and undefined-behaviour sanitizers.
//
// usage: text_fuzz ROUNDS [SEED]
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <utility>

#include "features/lookalikes.hpp"
#include "features/message.hpp"
#include "features/minhash.hpp"
#include "features/near_duplicates.hpp"
#include "features/packed_plane.hpp"
#include "features/passage.hpp"
#include "features/sparse_weights.hpp"
#include "features/terms.hpp"
#include "features/tokens.hpp"
#include "mail/header.hpp"
#include "mail/lines.hpp"
#include "svm/linear/in_place.hpp"
#include "text/search.hpp"

using namespace spamsvm;
using namespace spamsvm::features;

namespace {

// clang-format off
constexpr std::string_view pieces[] = {
    "<", ">", "</", "/>", "<!--", "-->", "--!>", "<!", "<?", "=", "\"", "'", " ", "\n", "\\", "/",
    "<p ", "<div ", "<a href=", "</a>", "<table>", "<tr>", "<td ", "</td>", "</table>", "<li>",
    "<b>", "</b>", "</div>", "<font color=", "<img src=", "<style>", "</style>", "<title>",
    " style='", " class=a", " id=a", " hidden", "{", "}", ";", ":", ",", "(", ")", "[", "*", "#",
    ".", "..", ".a", "@", "@media ", "/*", "*/", "!important", "display:none", "color:", "font:",
    "font-size:", "background:", "opacity:", "clip:rect(", "rgba(", "hsl(", "#fff", "%", "em",
    "&", "&#", "&#x", "&amp", "&nbsp;", "0", "1", "-", "99999999999", "1.2.3.4", "http://", "www.",
    "calc(", "min(", "clamp(", "var(--a", "--a:", "--b:var(--a)", "+ ", "px", "e9", "(min-width:",
    "(width<=", " and ", "not ", "]", "[a^=", ":root", ":not(", "~", "p>", "p{", "<svg>", "<g/>",
    "<![CDATA[", "]]>", "<blockquote>", "\n>", "wrote:\n", "--forwarded", "<script>", "co.uk", ".ck",
    "http://0x", "http://[::", "%2", "?q=", "https://google.uk/url?q=", "//urldefense.com/v3/__",
    "//bing.com/ck/a?u=a1aHR0c", "//secure-web.cisco.com/", "<br>", "<pre>", "<area href=", " alt=",
    "height:9999px", "a b ", "c.", "\nFra: a@b", "\nSendt: 1-2-3 10:00", "\uff1a", "\u00a0",
    "\r", "\r\n", "\n\n", "\nSubject:", "From ", "\n>From ",
    "receiver=", "d=", "spf=", "mailto:", "a", "word", "for", "id",
    "\u200b", "\u202e", "\u202c", "\u0301", "\u0430", "\u0436",
    "\u03b1", "\u4e2d", "\ufb03", "\U0001d41a", "\U0010ffff", "\xc2", "\xe2\x80", "\xed\xa0\x80"};
// clang-format on
constexpr std::string_view field_names[] = {
    "from", "received", "message-id", "to", "authentication-results", "received-spf"};
constexpr PublicSuffixes suffixes("!www.ck\n*.ck\nco.uk\nuk\n");
const Trust trusts[] = {{"", {}}, {"a", {}}, {"", {{"", "a"}}}};

// A vector has no byte after its end, so the sanitizer sees a read past it.
std::vector<char> random_text(std::mt19937_64& random) {
    std::string text;
    for (auto left = random() % 60; left > 0; --left) {
        const std::string_view piece = pieces[random() % std::size(pieces)];
        for (auto times = random() % 300 ? 1 : random() % 600; times > 0; --times) text += piece;
        if (random() % 20 == 0) text += static_cast<char>(random());
    }
    return {text.begin(), text.end()};
}

void expect(bool condition, const char* what) {
    if (condition) return;
    std::fprintf(stderr, "text_fuzz: expected %s\n", what);
    std::abort();
}

void check_passages(const Prose& prose, FeatureSet& scratch) {
    static const Vocabulary vocabulary;
    const std::vector<float> one{1};
    const Hyperplane hyperplane(vocabulary, one, one);
    PassageFinder finder(prose, hyperplane, {}, scratch);
    for (const auto& passage : {finder.worst_window(), finder.worst_layer()}) {
        expect(!passage || passage->product == 0, "no weight for unknown words");
    }
}

std::vector<Id> checked_ids(FeatureSet& features, std::string_view text, std::size_t round) {
    const Field field{field_names[round % std::size(field_names)], text, text};
    const std::vector<Field> fields{field, {"from", text, text}, {"dkim-signature", text, text}};
    const std::string sheet(text);
    const std::string styled =
        "<style>" + sheet + "{" + sheet + "}</style><p class=a style='" + sheet + "'>" + sheet;
    const std::vector<Body> bodies{{true, text}, {false, text}, {true, styled}};
    const Message message{text,
                          fields,
                          text,
                          round % 7 ? bodies : std::vector<Body>{},
                          {{true, text}},
                          bodies,
                          {{false, text}},
                          {text},
                          {{"fact", text}}};
    expect(suffixes.site_of(text).size() <= text.size(), "a site within its host");
    Prose prose;
    std::vector<Phrase> boilerplate;
    const auto read = [&](Names* names) {
        features.start(names);
        if (round % 5 == 0) {
            add_keywords(features, message);
        } else {
            const ExtractionOptions options{trusts[round % 3], boilerplate, round % 7 == 0};
            prose = add_views(features, message, suffixes, options);
        }
        return features.take(true);
    };
    const std::vector<Id> ids = read(nullptr);
    proof_of(fields, text, trusts[round % 3], suffixes);
    expect(!SiteIndex("").find(text, suffixes.site_of(text)), "no look-alike of nothing");
    SiteIndex(text).find(text, suffixes.site_of(text));
    SketchIndex(text).near_copies(text.substr(0, sizeof(MinHash)));
    minhash_of(ids);
    if (round % 8 == 0) {
        Names names;
        for (const Id id : ids) names.emplace(id, "");
        expect(read(&names) == ids && names.size() == ids.size(), "a name for each id");
    }
    if (round % 8 == 1) {
        check_passages(prose, features);
        boilerplate = outer_phrases(prose.text);
        boilerplate.resize(boilerplate.size() / 2);
        std::sort(boilerplate.begin(), boilerplate.end());
        read(nullptr);
    }
    return ids;
}

void check_parsing(std::string_view source, std::mt19937_64& random) {
    const std::vector<char> copy(source.begin(), source.end());
    const std::string lead = "A:" + std::string(source);
    const std::vector<char> led(lead.begin(), lead.end());
    for (const std::vector<char>& bytes : {copy, led}) {
        const mail::HeaderLimits limits{1 + random() % 200, 1 + random() % 50};
        const mail::Header header({bytes.data(), bytes.size()}, limits);
        expect(header.body_start() <= bytes.size(), "a body inside the message");
        for (std::size_t k = 0; k < header.size(); ++k)
            expect(header.first(header.name(k)) && header.value(k).size() <= limits.field_bytes,
                   "short fields");
    }
    expect(mail::with_lf_line_ends(source).value_or("").find('\r') == source.npos, "no CR");
    expect(mail::with_from_unquoted(source, 1000000).value_or("").find("\n>From ") == source.npos,
           "no quoted From");
    const std::string_view wanted = source.substr(random() % (source.size() + 1), random() % 20);
    const std::size_t start = random() % (source.size() + 2);
    if (!source.empty())
        expect(text::find(source, wanted, start) == source.find(wanted, start), "the same place");
}

void check_words(std::string_view source) {
    text::Disguises ignored;
    const std::u32string folded = text::fold(source, ignored);
    std::vector<std::uint64_t> slowly, quickly;
    for_each_word(folded, [&](auto word) { slowly.push_back(hash(word, words.seed)); });
    for_hashed_words(folded, words.seed, [&](Span<HashedWord> some) {
        for (const HashedWord& word : some) quickly.push_back(word.hash);
    });
    expect(slowly == quickly, "the same words both ways");
}

void check_terms(std::string_view text) {
    Names names;
    const std::vector<Id> terms = terms_of({text, text, {text}, {text, ""}}, &names);
    const std::vector<Id> known(terms.begin(), terms.begin() + (terms.end() - terms.begin()) / 2);
    const Vocabulary vocabulary = Vocabulary().with(known);
    const std::vector<float> idf = inverse_frequencies(vocabulary, {known});
    const TermRows rows = weighted_rows(vocabulary, idf, {terms, known});
    expect(rows.familiarity[0] < 1.001f && rows.familiarity[1] > 0.999f, "term rows of length 1");
    const std::vector<float> values = values_of(known, vocabulary, idf);
    const SparseWeights few = largest_differences(vocabulary, idf, idf, {}, 3);
    expect(sparse_dot(known, values, few.ids, few.weights) == 0, "no difference from itself");
}

void check_scaling(const std::vector<std::vector<Id>>& vectors) {
    Matrix matrix;
    Unpacked row;
    std::vector<std::int8_t> signs;
    Vocabulary vocabulary;
    for (const std::vector<Id>& ids : vectors) {
        row.assign(ids);
        const std::string packed = row.packed();
        matrix.add_row(packed);
        row.unpack(packed);
        expect(std::equal(ids.begin(), ids.end(), row.all().begin(), row.all().end()),
               "the ids back");
        signs.push_back(static_cast<std::int8_t>(static_cast<int>(signs.size() % 3) - 1));
        if (signs.size() == vectors.size() / 2) vocabulary = matrix.extend(vocabulary);
    }
    matrix.index(Vocabulary(vocabulary.bitmap()));
    const auto [scales, prior] = matrix.log_count_scaling(signs);
    expect(std::isfinite(project(vectors.back(), vocabulary, scales, prior)), "a finite score");
    const SparseRows expanded = matrix.expanded(scales);
    for (const float value : expanded.values) expect(std::abs(value) <= 1.001f, "values up to 1");
    expect(near_duplicate_groups(matrix).size() == vectors.size(), "a group for each row");

    std::vector<double> costs(signs.begin(), signs.end());
    for (double& cost : costs) cost = std::abs(cost);
    RowReader rows(matrix, scales);
    svm::Interrupt never([] {});
    const svm::LinearSettings settings{svm::Loss::hinge, 0.1};
    svm::InPlaceSolver solver(PackedPlane(rows, prior, 0, 0.3), {signs, costs}, settings, {},
                              never);
    expect(solver.solve(), "the solver to converge");
}

}  // namespace

int main(int count, char** arguments) {
    const std::size_t rounds = count > 1 ? std::strtoul(arguments[1], nullptr, 10) : 1000;
    std::mt19937_64 random(count > 2 ? std::strtoul(arguments[2], nullptr, 10) : 0);
    FeatureSet features;
    std::vector<std::vector<Id>> vectors;
    for (std::size_t round = 1; round <= rounds; ++round) {
        const std::vector<char> text = random_text(random);
        vectors.push_back(checked_ids(features, {text.data(), text.size()}, round));
        check_parsing({text.data(), text.size()}, random);
        check_words({text.data(), text.size()});
        if (round % 50 == 0) check_terms({text.data(), text.size()});
        if (round % 500 == 0) check_scaling(std::exchange(vectors, {}));
    }
    std::printf("text_fuzz: %zu rounds passed\n", rounds);
}
