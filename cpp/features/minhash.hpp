// A short sketch of a message's words, by which its near-copies are found. Sketches are stored.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "features/feature_set.hpp"

namespace spamsvm::features {

using MinHash = std::array<Id, 24>;

// Returns the first word's id from each of 24 evenly spaced points on, or nothing if there are too
// few words. Two messages agree in a slot about as often as they share a word.
std::optional<MinHash> minhash_of(Span<Id> ids);

// Takes one sketch's bytes and those of many, and returns the place of the first near-copy.
std::optional<std::size_t> first_near_copy(std::string_view sketch, std::string_view others);

}  // namespace spamsvm::features
