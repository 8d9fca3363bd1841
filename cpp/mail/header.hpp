// The fields of a message or of one of its parts. Identities rest on how they are found here.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spamsvm::mail {

struct HeaderLimits {
    std::size_t bytes;  // beyond them, only the fields that decide what is shown are looked for
    std::size_t field_bytes;
};

// Fields in order, by lower-case name, with their values as they were written.
class Header {
public:
    Header() = default;
    // Reads the header that begins `text`, whose lines end in LF.
    Header(std::string_view text, HeaderLimits limits);

    void add(std::string_view name, std::string_view value);

    std::size_t size() const { return fields_.size(); }
    std::string_view name(std::size_t k) const { return piece(fields_[k].name, fields_[k].value); }
    std::string_view value(std::size_t k) const { return piece(fields_[k].value, fields_[k].end); }
    bool is_named(std::size_t k, std::string_view wanted) const {
        const std::string_view own = name(k);  // its first letter spares most comparisons
        return own.size() == wanted.size() && own.data()[0] == wanted.data()[0] && own == wanted;
    }
    std::optional<std::string_view> first(std::string_view wanted) const;
    std::size_t body_start() const { return body_start_; }

private:
    struct Places {
        std::uint32_t name, value, end;
    };

    std::string_view piece(std::size_t start, std::size_t end) const {
        return {text_.data() + start, end - start};
    }

    std::string text_;
    std::vector<Places> fields_;
    std::size_t body_start_ = 0;
};

// Returns the words of a value with one space between them, cut to `most` bytes.
std::string on_one_line(std::string_view value, std::size_t most = std::string::npos);

}  // namespace spamsvm::mail
