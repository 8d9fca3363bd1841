// A short sketch of a message's words, by which its near-copies are found. Sketches are stored.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "features/feature_set.hpp"

namespace spamsvm::features {

using MinHash = std::array<Id, 24>;

// Returns the first word's id from each of 24 evenly spaced points on, or nothing if there are too
// few words. Two messages agree in a slot about as often as they share a word.
std::optional<MinHash> minhash_of(Span<Id> ids);

class SketchIndex {
public:
    // Takes the bytes of many sketches.
    explicit SketchIndex(std::string_view sketches);

    // Returns the place of each near-copy.
    std::vector<std::size_t> near_copies(std::string_view sketch) const;

private:
    std::vector<MinHash> sketches_;
    std::vector<bool> pairs_;  // a Bloom filter of the sketches' pairs of slots
};

}  // namespace spamsvm::features
