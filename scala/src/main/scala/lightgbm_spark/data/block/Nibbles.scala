package lightgbm_spark.data.block

import lightgbm_spark.util.loop

/**
 * Packs each run of bytes that are all below 16, such as flags or ratings, into half the space. One
 * thread reads all that is shuffled to a worker, and Spark's compression is slow on such bytes.
 */
private[data] object Nibbles {
  private final val Run = 128
  private final val Low = 0x0f0f0f0f0f0f0f0fL

  /** Returns a flag for each run, the runs, and the rest; or None if it saves under a quarter. */
  def pack(bytes: Array[Byte], from: Int, until: Int): Option[Array[Byte]] = {
    val in = ByteCodec.littleEndian(bytes)
    val runs = (until - from) / Run
    val marks = new Array[Byte](runs)
    var halved = 0
    loop(runs) { run =>
      var at = 0
      while (at < Run && (in.getLong(from + run * Run + at) & ~Low) == 0) at += 8
      marks(run) = (at / Run).toByte
      halved += at / Run
    }
    if (2 * halved <= runs) None
    else {
      val out = ByteCodec.littleEndian(new Array[Byte](runs + until - from - halved * (Run / 2)))
      out.put(marks)
      loop(runs) { run =>
        val start = from + run * Run
        if (marks(run) == 0) out.put(bytes, start, Run)
        else
          loop(Run / 16) { n =>
            out.putLong(in.getLong(start + 16 * n) | in.getLong(start + 16 * n + 8) << 4)
          }
      }
      Some(out.put(bytes, from + runs * Run, (until - from) % Run).array)
    }
  }

  /** Restores `length` bytes from the output of `pack`, which starts at `from` in `bytes`. */
  def unpack(bytes: Array[Byte], from: Int, length: Int): Array[Byte] = {
    val (in, out) = (ByteCodec.littleEndian(bytes), ByteCodec.littleEndian(new Array[Byte](length)))
    val runs = length / Run
    var next = from + runs
    loop(runs) { run =>
      val start = next
      if (bytes(from + run) == 0) {
        System.arraycopy(bytes, start, out.array, run * Run, Run)
        next += Run
      } else {
        loop(Run / 16) { n =>
          val both = in.getLong(start + 8 * n)
          out.putLong(run * Run + 16 * n, both & Low)
          out.putLong(run * Run + 16 * n + 8, both >>> 4 & Low)
        }
        next += Run / 2
      }
    }
    System.arraycopy(bytes, next, out.array, runs * Run, length % Run)
    out.array
  }
}
