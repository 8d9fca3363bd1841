#include "svm/smo/feasible.hpp"

#include <algorithm>

namespace spamsvm::svm {
namespace {

// The alphas of one class.
class Side {
public:
    Side(Span<double> start, Labels labels, int sign) : sign_(sign) {
        for (std::size_t i = 0; i < labels.signs.size(); ++i) {
            if (labels.signs[i] != sign || labels.costs[i] == 0) continue;
            const double alpha = start.empty() ? 0 : std::max(0.0, start[i] * sign);
            members_.push_back({i, labels.costs[i], alpha});
        }
    }

    double sum() const {
        double sum = 0;
        for (const Member& member : members_) sum += member.alpha;
        return sum;
    }

    void clip() {
        for (Member& member : members_) member.alpha = std::min(member.alpha, member.cost);
    }

    void scale_to(double total) {
        const double before = sum();
        if (before == 0 || before == total) return;
        for (Member& member : members_) member.alpha = member.alpha / before * total;
    }

    // Alphas at their bound are likely to stay there, so the free ones give way first.
    void lower_to(double total) {
        double free = 0;
        for (const Member& member : members_) free += member.is_free() ? member.alpha : 0;
        const double excess = sum() - total;
        if (excess <= 0) return;
        if (excess > free) return scale_to(total);
        for (Member& member : members_) member.alpha *= member.is_free() ? 1 - excess / free : 1;
    }

    // Fills up the support vectors, and only then makes new ones.
    void raise_to(double total) {
        double missing = total - sum();
        for (const bool support_only : {true, false}) {
            for (Member& member : members_) {
                if (missing <= total * rounding) return;
                if (support_only && member.alpha == 0) continue;
                const double raised = std::min(member.alpha + missing, member.cost);
                missing -= raised - member.alpha;
                member.alpha = raised;
            }
        }
    }

    void copy_out(std::vector<double>& coefficients) const {
        for (const Member& member : members_) coefficients[member.row] = member.alpha * sign_;
    }

private:
    static constexpr double rounding = 1e-14;

    struct Member {
        std::size_t row;
        double cost, alpha;

        bool is_free() const { return alpha < cost; }
    };

    int sign_;
    std::vector<Member> members_;
};

}  // namespace

std::vector<double> balanced_start(Span<double> start, Labels labels) {
    Side sides[] = {{start, labels, +1}, {start, labels, -1}};
    for (Side& side : sides) side.clip();
    const double total = std::min(sides[0].sum(), sides[1].sum());
    std::vector<double> coefficients(labels.signs.size());
    for (Side& side : sides) {
        side.lower_to(total);
        side.copy_out(coefficients);
    }
    return coefficients;
}

std::vector<double> start_with_total(Span<double> start, Labels labels, double total) {
    std::vector<double> coefficients(labels.signs.size());
    for (const int sign : {+1, -1}) {
        Side side(start, labels, sign);
        side.scale_to(total);
        side.clip();
        side.raise_to(total);
        side.copy_out(coefficients);
    }
    return coefficients;
}

}  // namespace spamsvm::svm
