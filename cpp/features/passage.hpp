// Finds the part of a message that is most like spam, so that good text cannot drown a pitch.
//
// A passage is scored as if it were the message's only text, under the same subject and header.
// The structure view is left out, since that is of the whole.
#pragma once

#include <optional>
#include <string_view>

#include "features/body.hpp"
#include "features/projection.hpp"

namespace spamsvm::features {

struct Passage {
    std::u32string_view text;
    double product;  // with the weights
};

class PassageFinder {
public:
    // `whole` are the sums of the message, and `scratch` is overwritten.
    PassageFinder(const Prose& prose, const Hyperplane& hyperplane, const ViewSums& whole,
                  FeatureSet& scratch);

    // The few lines whose words lean most toward spam, if the text is longer than that.
    std::optional<Passage> worst_window();
    // The higher of the letter without its attachments, and of a quotation without its lead-in.
    std::optional<Passage> worst_layer();

private:
    Passage scored(std::u32string_view text);

    const Prose& prose_;
    const Hyperplane& hyperplane_;
    ViewSums header_;
    FeatureSet& scratch_;
};

}  // namespace spamsvm::features
