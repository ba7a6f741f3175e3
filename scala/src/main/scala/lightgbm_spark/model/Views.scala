package lightgbm_spark.model

import lightgbm_spark.util.loop

/** Holds the views that [[Splits]] lists, for one batch of up to `capacity` rows at a time. */
private[model] final class Views(splits: Splits, capacity: Int) {
  import Reading._

  /** For each numeric view, its values in the form that `Splits.sideOf` compares. */
  val numbers: Array[Array[Double]] =
    splits.views.map(view => new Array[Double](if (view.reading == Category) 0 else capacity))

  /** For each categorical view, its codes. A missing or negative one is beyond every set. */
  val codes: Array[Array[Int]] =
    splits.views.map(view => new Array[Int](if (view.reading == Category) capacity else 0))

  def read(columns: Array[Array[Double]], first: Int, rows: Int): Unit =
    loop(splits.views.length) { at =>
      val view = splits.views(at)
      def readNumbers(nan: Double, zero: Double) =
        Views.readNumbers(columns(view.column), first, rows, numbers(at), nan, zero)
      val (left, right) = (Double.NegativeInfinity, Double.PositiveInfinity)
      view.reading match {
        case NanAsZero => readNumbers(nan = 0, zero = 0)
        case NanLeft => readNumbers(nan = left, zero = 0)
        case NanRight => readNumbers(nan = right, zero = 0)
        case ZeroLeft => readNumbers(nan = left, zero = left)
        case ZeroRight => readNumbers(nan = right, zero = right)
        case _ => Views.readCodes(columns(view.column), first, rows, codes(at))
      }
    }
}

private object Views {
  private def readNumbers(
      column: Array[Double],
      first: Int,
      rows: Int,
      into: Array[Double],
      nan: Double,
      zero: Double): Unit =
    loop(rows) { row =>
      val value = column(first + row)
      into(row) =
        if (Math.abs(value) > Tree.ZeroThreshold) Splits.comparable(value)
        else if (value != value) nan
        else zero
    }

  private def readCodes(column: Array[Double], first: Int, rows: Int, into: Array[Int]): Unit =
    loop(rows) { row =>
      val value = column(first + row)
      into(row) = if (value > -1) value.toInt else Int.MaxValue
    }

  /** Returns 0 if a code is in the set and so goes left, or else 1. The last word must be 0. */
  def sideOf(set: Array[Int], code: Int): Int =
    ~set(Math.min(code >>> 5, set.length - 1)) >>> code & 1
}
