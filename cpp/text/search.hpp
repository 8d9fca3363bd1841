// Finds a short run of bytes several times as fast as std::string_view::find or Python does.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace spamsvm::text {

using Bytes = signed char __attribute__((vector_size(16)));

inline Bytes bytes_at(const char* source) {
    Bytes bytes;
    std::memcpy(&bytes, source, sizeof bytes);
    return bytes;
}

inline bool any_of(Bytes tests) {
    std::uint64_t halves[2];
    std::memcpy(halves, &tests, sizeof tests);
    return halves[0] | halves[1];
}

// Returns where `wanted` first begins from `start` on, or npos. It takes linear time.
inline std::size_t find(std::string_view text, std::string_view wanted, std::size_t start = 0) {
    if (start > text.size()) return text.npos;
    if (!wanted.empty() && wanted.size() <= sizeof(Bytes)) {
        const std::size_t last = wanted.size() - 1;
        for (; start + last + sizeof(Bytes) <= text.size(); start += sizeof(Bytes)) {
            const Bytes fits =
                (bytes_at(&text[start]) == static_cast<signed char>(wanted[0])) &
                (bytes_at(&text[start + last]) == static_cast<signed char>(wanted[last]));
            if (!any_of(fits)) continue;
            for (std::size_t k = 0; k < sizeof(Bytes); ++k) {
                if (fits[k] && text.substr(start + k, wanted.size()) == wanted) return start + k;
            }
        }
    }
    if (wanted.size() > text.size() - start) return text.npos;
    const void* found =
        memmem(&text.data()[start], text.size() - start, wanted.data(), wanted.size());
    return found ? static_cast<std::size_t>(static_cast<const char*>(found) - text.data())
                 : text.npos;
}

}  // namespace spamsvm::text
