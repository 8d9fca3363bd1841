// A header's fields reach the tokenizer without becoming Python's objects, unless they are unusual.
#include "bindings/features_fields.hpp"

#include <pybind11/stl.h>

#include <algorithm>

#include "bindings/bytes.hpp"
#include "text/search.hpp"

namespace spamsvm::bindings {
namespace {

bool needs_decoding(std::string_view value) {
    unsigned char all = 0;
    for (const char c : value) all |= static_cast<unsigned char>(c);
    return all >= 0x80 || text::find(value, "=?") != value.npos;
}

}  // namespace

FieldChoice::FieldChoice(const std::vector<std::string>& names, std::size_t its_most,
                         py::function its_decode)
    : most(its_most), decode(std::move(its_decode)) {
    for (const std::string& name : names) {
        names_by_size.resize(std::max(names_by_size.size(), name.size() + 1));
        names_by_size[name.size()].push_back(name);
    }
}

bool FieldChoice::has(std::string_view name) const {
    if (name.size() >= names_by_size.size()) return false;
    const std::vector<std::string>& names = names_by_size[name.size()];
    return std::find(names.begin(), names.end(), name) != names.end();
}

LearnedFields::LearnedFields(const mail::Header& header, const FieldChoice& choice) {
    std::vector<std::size_t> places;
    py::list unusual;
    fields_.reserve(std::min(header.size(), choice.most));
    for (std::size_t k = 0; k < header.size() && fields_.size() < choice.most; ++k) {
        const std::string_view name = header.name(k), value = header.value(k);
        if (!choice.has(name)) continue;
        if (needs_decoding(value)) {
            places.push_back(fields_.size());
            unusual.append(py::make_tuple(py::bytes(name), py::bytes(value)));
        }
        fields_.push_back({name, value, value});
    }
    if (places.empty()) return;
    const py::list decoded = decoded_ = choice.decode(unusual);
    for (std::size_t k = 0; k < places.size(); ++k) {
        const auto [text, written] = decoded[k].cast<std::pair<py::bytes, py::bytes>>();
        fields_[places[k]] = {fields_[places[k]].name, bytes_in(text), bytes_in(written)};
    }
}

void bind_fields(py::module_& module) {
    py::class_<FieldChoice>(module, "FieldChoice")
        .def(py::init<std::vector<std::string>, std::size_t, py::function>());
}

}  // namespace spamsvm::bindings
