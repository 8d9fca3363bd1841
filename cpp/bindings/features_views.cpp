// A message that was read, and its scores by a linear model.
#include "bindings/features_views.hpp"

#include <pybind11/stl.h>

#include "bindings/buffers.hpp"
#include "features/passage.hpp"

namespace spamsvm::bindings {
namespace {

using namespace features;

class Scorer {
public:
    Scorer(const Vocabulary& vocabulary, const py::buffer& scales, const py::buffer& weights,
           double bias)
        : scales_(scales, "scales"),
          weights_(weights, "weights"),
          hyperplane_(vocabulary, span(scales_), span(weights_)),
          bias_(bias) {}

    // Returns the score, and unless that reaches the cut-off, the strength of the worst passage.
    std::pair<double, std::optional<double>> score(const Views& views, double cutoff) const {
        const ViewSums sums = sums_of(views);
        const double score = sums.product() + bias_;
        const auto worst = score < cutoff ? worst_passage(views, sums, cutoff) : std::nullopt;
        return {score, worst ? std::optional(worst->strength) : std::nullopt};
    }

    py::bytes passage(const Views& views, double cutoff) const {
        const auto worst = worst_passage(views, sums_of(views), cutoff);
        return worst ? text::to_utf8(worst->text) : "";
    }

private:
    struct Candidate {
        std::u32string_view text;
        double strength;
    };

    ViewSums sums_of(const Views& views) const {
        ViewSums sums;
        hyperplane_.add(views.ids, sums);
        return sums;
    }

    // The worst of many windows scores high by chance, and a whole layer does not. So a layer
    // needs to pass the cut-off for messages by only half as much.
    std::optional<Candidate> worst_passage(const Views& views, const ViewSums& sums,
                                           double cutoff) const {
        PassageFinder finder(views.prose, hyperplane_, sums, reused_feature_set());
        std::optional<Candidate> worst;
        if (const auto window = finder.worst_window())
            worst = {window->text, window->product + bias_};
        if (const auto layer = finder.worst_layer()) {
            const double strength = 2 * (layer->product + bias_) - cutoff;
            if (!worst || strength > worst->strength) worst = {layer->text, strength};
        }
        // A newsletter leans toward spam throughout, whereas a pitch stands out from its padding.
        if (worst) worst->strength += 0.15 * std::min(cutoff - sums.product() - bias_, 1.0);
        return worst;
    }

    Borrowed<float> scales_, weights_;
    Hyperplane hyperplane_;
    double bias_;
};

}  // namespace

FeatureSet& reused_feature_set() {
    thread_local FeatureSet features;
    return features;
}

void bind_views(py::module_& module) {
    py::class_<Views>(module, "Views")
        .def("vector", [](const Views& views) { return packed(views.ids); })
        .def("outer_phrases", [](const Views& views) { return outer_phrases(views.prose.text); });
    py::class_<Scorer>(module, "Scorer")
        .def(py::init<const Vocabulary&, const py::buffer&, const py::buffer&, double>(),
             py::keep_alive<1, 2>())
        .def("score", &Scorer::score)
        .def("passage", &Scorer::passage);
}

}  // namespace spamsvm::bindings
