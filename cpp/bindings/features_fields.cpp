// A header's fields reach the tokenizer without becoming Python's objects, unless they are unusual.
#include "bindings/features_fields.hpp"

#include <pybind11/stl.h>

#include <algorithm>

#include "bindings/bytes.hpp"

namespace spamsvm::bindings {
namespace {

bool is_plain_ascii(std::string_view value) {
    unsigned char odd = 0;
    for (const char c : value) odd |= static_cast<unsigned char>((c & 0x80) | (c == '?'));
    return odd == 0;
}

}  // namespace

LearnedFields::LearnedFields(const mail::Header& header, const FieldChoice& choice) {
    std::vector<std::size_t> places;
    py::list unusual;
    fields_.reserve(std::min(header.size(), choice.most));
    for (std::size_t k = 0; k < header.size() && fields_.size() < choice.most; ++k) {
        const std::string_view name = header.name(k), value = header.value(k);
        if (std::find(choice.names.begin(), choice.names.end(), name) == choice.names.end())
            continue;
        if (!is_plain_ascii(value)) {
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
