// Packs the cells of histograms into few bits, and adds packed cells to others.
//
// A job's cells are cut into runs. In a run, all sums of gradients get as many bits as the largest
// of them needs, and so do the sums of Hessians. The packed words start with a header for each run,
// and the runs' bits follow in any order.
#pragma once

#include "kernels/wave.h"

namespace lightgbm_spark {

constexpr int kRunCells = 64;

// Some cells of the histograms of some jobs, which the workers of a row split add up.
struct ListedCells {
  Sums* histograms;
  int cells_of_slot;
  const HistogramWave::Job* jobs;
  int job_count;
  const int* cells;
  int count;

  PORTABLE Sums& At(int job, int at) const {
    return histograms[int64_t{jobs[job].slot} * cells_of_slot + cells[at]];
  }
  PORTABLE int64_t Size() const { return int64_t{job_count} * count; }
};

struct RunHeader {
  uint32_t first_word;  // Counted from the end of the headers.
  uint16_t g_bits, h_bits;
};

// The packed form of some cells, in words of 64 bits.
struct PackedCells {
  ListedCells listed;
  uint64_t* words;

  PORTABLE int RunsOfJob() const { return static_cast<int>(DivideUp(listed.count, kRunCells)); }
  PORTABLE int64_t Runs() const { return int64_t{listed.job_count} * RunsOfJob(); }
  PORTABLE int64_t MaxWords() const { return Runs() + 2 * listed.Size(); }

  PORTABLE RunHeader& Header(int64_t run) const { return reinterpret_cast<RunHeader*>(words)[run]; }
  PORTABLE uint64_t* Bits(RunHeader header) const { return words + Runs() + header.first_word; }
};

// A thread packs one run of one message. All messages take one launch, since a wave has too few
// runs to fill a GPU, and several launches would each wait as long.
struct PackRuns {
  const PackedCells* messages;
  int most_runs;  // Of any message.
  int64_t* used;  // Counts each message's words after the headers, from 0.

  PORTABLE void operator()(int64_t index) const {
    const auto [message, run] = Divide(index, most_runs);
    const PackedCells packed = messages[message];
    if (run >= packed.Runs()) return;
    const Division place = Divide(run, packed.RunsOfJob());
    const int first = place.rest * kRunCells, end = Min(first + kRunCells, packed.listed.count);
    uint64_t all_g = 0, all_h = 0;
    for (int at = first; at < end; ++at) {
      const Sums cell = packed.listed.At(place.quotient, at);
      all_g |= Zigzag(cell.g);
      all_h |= Zigzag(cell.h);
    }
    RunHeader header{0, WidthOf(all_g), WidthOf(all_h)};
    const int64_t length = DivideUp((end - first) * (header.g_bits + header.h_bits), 64);
    header.first_word = static_cast<uint32_t>(AtomicAdd(used + message, length));
    packed.Header(run) = header;

    uint64_t *out = packed.Bits(header), pending = 0;
    int filled = 0;
    const auto put = [&](uint64_t code, int bits) {
      pending |= code << filled;
      if (filled + bits >= 64) {
        *out++ = pending;
        pending = code >> 1 >> (63 - filled);  // A single shift by 64 would be undefined.
      }
      filled = (filled + bits) % 64;
    };
    for (int at = first; at < end; ++at) {
      const Sums cell = packed.listed.At(place.quotient, at);
      put(Zigzag(cell.g), header.g_bits);
      put(Zigzag(cell.h), header.h_bits);
    }
    if (filled > 0) *out = pending;
  }

  // Moves the sign to the lowest bit, so that small negative numbers are small too.
  static PORTABLE uint64_t Zigzag(int64_t value) {
    return static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63);
  }
  static PORTABLE uint16_t WidthOf(uint64_t code) {
    return static_cast<uint16_t>(code == 0 ? 0 : 64 - LeadingZeros(code));
  }
};

// A thread adds one cell of all messages to the histogram's own. The messages have the same cells,
// and lie one after the other, each with room for the most words.
struct AddPackedCells {
  PackedCells first;
  int messages;

  PORTABLE PackedCells Message(int at) const {
    return {first.listed, first.words + at * first.MaxWords()};
  }

  PORTABLE void operator()(int64_t index) const {
    const auto [job, at] = Divide(index, first.listed.count);
    Sums cell = first.listed.At(job, at);
    for (int message = 0; message < messages; ++message) {
      const PackedCells packed = Message(message);
      const RunHeader header = packed.Header(int64_t{job} * packed.RunsOfJob() + at / kRunCells);
      const int start = at % kRunCells * (header.g_bits + header.h_bits);
      cell.g += Read(packed.Bits(header), start, header.g_bits);
      cell.h += Read(packed.Bits(header), start + header.g_bits, header.h_bits);
    }
    first.listed.At(job, at) = cell;
  }

  static PORTABLE int64_t Read(const uint64_t* words, int start, int bits) {
    if (bits == 0) return 0;
    const int skipped = start % 64;
    uint64_t code = words[start / 64] >> skipped;
    if (skipped + bits > 64) code |= words[start / 64 + 1] << (64 - skipped);
    code &= ~uint64_t{0} >> (64 - bits);
    return static_cast<int64_t>(code >> 1 ^ (0 - (code & 1)));
  }
};

}  // namespace lightgbm_spark
