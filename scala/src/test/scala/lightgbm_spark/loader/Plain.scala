package lightgbm_spark.loader

import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.Files

import com.sun.jna.ptr.{IntByReference, LongByReference, PointerByReference}
import lightgbm_spark.TestSpark
import lightgbm_spark.loader.binding.{CApi, ColumnSample, NativeDataset}
import lightgbm_spark.util.closing

/** The bundled LightGBM as an oracle, through calls that the product does not make. */
object Plain {
  private def library = TestSpark.bundled.library

  private def call(name: String, arguments: Any*): Boolean =
    library.function(name).get.invokeInt(arguments.map(_.asInstanceOf[AnyRef]).toArray) == 0

  /** The raw scores of one row. None if LightGBM refuses the text. */
  def scores(text: String, row: Array[Double], outputs: Int): Option[Seq[Double]] = {
    val (made, out) = (new PointerByReference, new Array[Double](outputs))
    if (!call(
        "LGBM_BoosterLoadModelFromString",
        text.getBytes(UTF_8) :+ 0.toByte,
        new IntByReference,
        made)) None
    else {
      val (byRows, raw, all) = (1, 1, -1)
      // format: off
      val works = call("LGBM_BoosterPredictForMat", made.getValue, row, CApi.Float64, 1, row.length,
        byRows, raw, 0, all, "num_threads=0 verbosity=-1", new LongByReference, out)
      // format: on
      call("LGBM_BoosterFree", made.getValue)
      Some(out.toList).filter(_ => works)
    }
  }

  /** The serialized reference of these columns, and the bin that LightGBM gives each cell. */
  def binned(
      columns: Seq[Array[Double]],
      sampled: Int,
      params: String): (Array[Byte], Seq[Seq[Int]]) =
    closing(new ColumnSample(sampled, columns.size)) { sample =>
      for ((values, column) <- columns.zipWithIndex) {
        val stored = (0 until sampled).filterNot(row => values(row).abs <= 1e-35f).toArray
        if (stored.nonEmpty) sample.append(column, stored, stored.map(values), 0, stored.length)
      }
      val rows = columns.head.length
      closing(NativeDataset.fromSample(library, sample, rows, rows.toLong, params)) { dataset =>
        dataset.pushDense(0, rows, columns.size, columns.map(_.toSeq).transpose.flatten.toArray)
        dataset.finish()
        val file = Files.createTempFile("bins", ".txt")
        assert(call("LGBM_DatasetDumpText", dataset.handle, file.toString))
        val lines = new String(Files.readAllBytes(file), UTF_8).split('\n').takeRight(rows).toList
        Files.delete(file)
        val bins = lines.map(_.split(", ").toList.map(_.replace("NA", "0").toInt))
        (dataset.reference(), bins.transpose)
      }
    }
}
