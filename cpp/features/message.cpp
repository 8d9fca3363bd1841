#include "features/message.hpp"

#include "features/sender.hpp"
#include "html/page.hpp"
#include "text/ascii.hpp"
#include "text/unicode.hpp"

namespace spamsvm::features {
namespace {

void add_keywords_of(FeatureSet& features, std::string_view utf8) {
    std::size_t start = 0;
    for (std::size_t at = 0; at < utf8.size();) {
        const std::size_t before = at;
        const char32_t c = text::next_char(utf8, at);
        if (c < 0x80 ? !text::is_space(c) : text::kind_of(c) != text::Kind::space) continue;
        if (before > start) features.add(words, utf8.substr(start, before - start));
        start = at;
    }
    if (start < utf8.size()) features.add(words, utf8.substr(start));
}

}  // namespace

Prose add_views(FeatureSet& features, const Message& message, const PublicSuffixes& suffixes,
                const ExtractionOptions& options) {
    BodyReader reader(features, suffixes, options.boilerplate);
    reader.read_subject(message.subject);
    for (const Body& body : message.letter) reader.read_letter(body);
    for (const Body& body : message.fallback) {
        if (reader.is_blank()) reader.read_letter(body);
    }
    reader.read_attachments(message.attached);
    reader.read_notices(message.notices);
    reader.read_pictures();
    reader.read_quotes();
    for (const std::string_view plain : message.passed_over) reader.compare_with_shown(plain);
    reader.note_disguises();
    add_fields(features, message.fields, options.reads_whole_fields);
    add_checks(features, trusted_checks(message.fields, options.trust, suffixes));
    add_sender(features, message.fields, message.shown_from, suffixes);
    for (const auto& [family, token] : message.facts) {
        features.add(Family(View::structure, family), token);
    }
    return reader.take_prose();
}

void add_keywords(FeatureSet& features, const Message& message) {
    add_keywords_of(features, message.subject);
    html::Effort effort;
    for (const auto& [is_html, text] : message.letter) {
        add_keywords_of(features,
                        is_html ? html::render(text, effort, [](const auto&) {}).text : text);
    }
}

}  // namespace spamsvm::features
