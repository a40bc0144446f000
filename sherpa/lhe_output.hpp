#pragma once

#include <span>

#include "ATOOLS/Phys/Blob.H"
#include "SHERPA/Tools/Output_Base.H"

// Sherpa's LHE files have no room for named weights, so an event's record goes into a comment line
// before its closing tag: "#ampnn", then the numbers.
namespace ampnn::sherpa {

// Makes the LHE outputs among these write that line. Returns whether there is one.
bool write_records_to_lhe(SHERPA::Output_Vector& outputs);

void set_lhe_record(ATOOLS::Blob& signal, std::span<const double> numbers);

}  // namespace ampnn::sherpa
