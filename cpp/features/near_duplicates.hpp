#pragma once

#include <cstdint>
#include <vector>

#include "features/matrix.hpp"

namespace spamsvm::features {

// For each row of an indexed matrix, the first row of its group. Two messages are in one group if
// most of their words are the same, directly or through others. MinHash proposes the pairs.
// Unlike the stored sketches of minhash.hpp, this has whole rows, and so can compare them exactly.
std::vector<std::int32_t> near_duplicate_groups(const Matrix& matrix);

}  // namespace spamsvm::features
