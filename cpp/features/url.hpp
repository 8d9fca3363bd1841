// The parts of a link, as a browser finds them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace spamsvm::features {

// Takes folded text, which must outlive it.
class Url {
public:
    explicit Url(std::u32string_view url);

    // With no escapes, and if it is a number, in the usual spelling.
    std::u32string_view host() const { return respelled_.empty() ? host_ : respelled_; }

    std::u32string_view written_host() const { return host_; }

    std::u32string_view scheme, path;
    bool has_user = false, has_port = false, is_numeric = false;

private:
    void respell_host();

    std::u32string_view host_;
    std::u32string respelled_;
};

// Returns the host of a link to a website, or nothing. It is for showing, so no letter is folded.
std::string website_of(std::string_view link);

// Returns the dotted form of an address such as 3221225994, 0xC0.0.2.012 or [::ffff:c000:20a], or
// the shortest form of one that only IPv6 can spell.
std::optional<std::string> numeric_host(std::string_view host);

// Decodes what is written as `mark` and two hexadecimal digits.
std::string without_escapes(std::string_view text, char mark = '%');

}  // namespace spamsvm::features
