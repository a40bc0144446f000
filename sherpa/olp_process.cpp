#include "olp_process.hpp"

#include <cmath>
#include <format>
#include <map>

#include "MODEL/Main/Model_Base.H"
#include "ampnn/olp.h"

namespace ampnn::sherpa {
namespace {

int checked(int status) {
  if (status == 0) stop(ampnn_last_error());
  return status;
}

void set_parameter(const char* key, double value) {
  int status = 0;
  OLP_SetParameter(key, &value, nullptr, &status);
  checked(status);
}

}  // namespace

std::string legs_text(const ATOOLS::Flavour_Vector& flavours) {
  std::string text;
  for (std::size_t leg = 0; leg < flavours.size(); ++leg) {
    if (leg > 0) text += leg == kIncoming ? " -> " : " ";
    text += std::to_string(static_cast<long>(flavours[leg]));
  }
  return text;
}

std::string with_constants(const std::string& legs, const Settings& settings) {
  const Process process(legs + (settings.top_loop == true ? " [top]" : ""));
  if (settings.top_loop == false) {
    if (process.top_mass() > 0) stop("NN_TOP_LOOP is 0, but " + legs + " always has a top loop");
    return legs + " []";
  }
  const std::map<char, long> codes = {{'t', kf_t}, {'z', kf_Z}, {'w', kf_Wplus}, {'h', kf_h0}};
  Process::Constants constants = process.constants();
  for (auto& [name, value] : constants) {
    const ATOOLS::Flavour flavour(codes.at(name[1]));
    value = name[0] == 'm' ? flavour.Mass() : flavour.Width();
  }
  return process.with_constants(constants).str();
}

std::vector<std::string> models_for(const std::string& legs, const Settings& settings) {
  ampnn_silence_errors();
  std::vector<std::string> matches;
  for (const std::string& model : settings.models) {
    if (checked(ampnn_model_serves(model.c_str(), legs.c_str())) > 0) matches.push_back(model);
  }
  return matches;
}

OlpProcess::OlpProcess(const std::string& process, std::string order, const Settings& settings) {
  ampnn_silence_errors();
  for (long quark = kf_d; quark <= kf_t; ++quark) {
    set_parameter(("mass(" + std::to_string(quark) + ")").c_str(), ATOOLS::Flavour(quark).Mass());
  }
  set_parameter("yuk(6)", ATOOLS::Flavour(kf_t).Yuk());
  set_parameter("sw2", MODEL::s_model->ComplexConstant("csin2_thetaW").real());
  order += "Extra AmpnnEngine " + settings.engine + "\n";
  if (!settings.exact.empty()) order += "Extra AmpnnExact " + settings.exact + "\n";
  label_ = checked(ampnn_add_process((order + process).c_str()));
  subprocess_ = &blha::find(label_);
  for (const double mass : subprocess_->provider().process().masses()) {
    buffer_.insert(buffer_.end(), {0, 0, 0, 0, mass});
  }
}

OlpProcess::Value OlpProcess::evaluate(const ATOOLS::Vec4D_Vector& momenta, double mu,
                                       double alpha_s, double alpha) {
  // The library's couplings are common to all its processes, and setting one costs a lookup.
  static double set_alpha = 0;
  static double set_alpha_s = 0;
  if (alpha != set_alpha) set_parameter("alpha", set_alpha = alpha);
  if (alpha_s != set_alpha_s) set_parameter("alphas", set_alpha_s = alpha_s);
  for (std::size_t leg = 0; leg < momenta.size(); ++leg) {
    for (int index = 0; index < 4; ++index) buffer_[5 * leg + index] = momenta[leg][index];
  }
  ++calls_;
  Value value{};
  OLP_EvalSubProcess2(&label_, buffer_.data(), &mu, value.slots.data(), &value.accuracy);
  if (std::isnan(value.slots[0])) stop(ampnn_last_error());
  return value;
}

std::string OlpProcess::summary() const {
  const unsigned long long unanswered = subprocess_->unanswered();
  return std::format(
      "NNProvider: {}\nNNProvider: {} points; {} outside the training domain went to the exact "
      "provider, and {} had no stable exact value\n",
      subprocess_->summary(), calls_, subprocess_->outside_domain() - unanswered, unanswered);
}

std::vector<Momentum> to_momenta(const ATOOLS::Vec4D_Vector& momenta) {
  std::vector<Momentum> result;
  for (const ATOOLS::Vec4D& p : momenta) result.push_back({p[0], p[1], p[2], p[3]});
  return result;
}

}  // namespace ampnn::sherpa
