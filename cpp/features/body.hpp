// The features of a message's text: its letter, its attachments, and what they quote.
//
// A feature is present or absent, so it cannot be given half a weight. Text counts for little by
// being allowed few features: a share of those that the sender's own text has.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "features/boilerplate.hpp"
#include "features/feature_set.hpp"
#include "features/layers.hpp"
#include "features/links.hpp"
#include "features/public_suffixes.hpp"
#include "features/tokens.hpp"
#include "html/effort.hpp"
#include "text/folding.hpp"

namespace spamsvm::features {

constexpr Family words(View::words, "");

struct Body {
    bool is_html;
    std::string_view text;
};

// Beside at most `note` words of the sender's, the other text is the message, and is read whole.
// From `letter` words on it adds one feature for every `ratio` of the sender's. In between, a bonus
// that starts at `bonus` words dwindles.
struct Weighting {
    std::size_t note, letter, bonus, ratio, least_links;
};

// The text in which a reader could meet a pitch, folded.
struct Prose {
    std::u32string subject, text;
    WordList words;                   // of the text
    std::vector<text::Range> layers;  // the parts of the text that could each be a message alone
    std::vector<std::string> link_hosts;
};

// Adds the words and the 4-grams that a message would have with this subject and text.
void add_bare_text(FeatureSet& features, std::u32string_view subject, std::u32string_view text);

// Call its functions in the order in which they stand here.
class BodyReader {
public:
    BodyReader(FeatureSet& features, const PublicSuffixes& suffixes, Span<Phrase> boilerplate);

    void read_subject(std::string_view subject);
    void read_letter(const Body& body);
    bool is_blank() const { return own_.all_words == 0 && quoted_.empty(); }
    void read_attachments(const std::vector<Body>& attachments);
    void read_notices(const std::vector<Body>& notices);
    void read_pictures();
    void read_quotes();
    // A plain part that says something else is a decoy: only that fact is learned.
    void compare_with_shown(std::string_view plain);
    void note_disguises();
    Prose take_prose() {
        prose_.link_hosts = links_.take_hosts();
        return std::move(prose_);
    }

private:
    struct Amount {
        std::size_t all_words = 0;  // with repeats, and without punctuation
        std::size_t new_words = 0, new_grams = 0, links = 0;
    };

    // How much of the text that is not the sender's letter may still be read.
    struct Allowance {
        std::size_t words, grams, links;
    };

    Allowance allowance(const Weighting& weighting) const;

    Layer own_part(Layers layers);
    Layers layers_of_attachment(const Body& body);
    std::u32string read_words(const Family& family, std::string_view utf8, std::size_t& count,
                              WordList* list = nullptr);
    void read_whole(const Layer& layer);
    void read_within(const Layer& layer, Allowance& allowance);
    std::size_t next_in_prose() const { return prose_.text.size() + !prose_.text.empty(); }
    void add_prose(std::u32string text);
    void add_only_to_prose(std::string_view utf8);
    void read_tag(const html::Token& tag);
    void note_amount(const char* what, std::size_t amount);

    FeatureSet& features_;
    LinkReader links_;
    Span<Phrase> boilerplate_;
    std::string_view subject_;
    html::Effort effort_;
    text::Disguises seen_;
    std::size_t grams_left_;
    Amount own_;
    std::vector<Layer> quoted_;
    Layer pictures_;
    Prose prose_;
    std::string token_;
};

}  // namespace spamsvm::features
