package lightgbm_spark.shim

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.DataFrame

/**
 * Up to a few thousand rows of a query, column by column. It is valid until the next batch is read.
 *
 * @param columns one for each field, and then one for each input of the `assembler`. That of a
 *   field of the null type may be null
 * @param assembler present if the first field is a VectorAssembler's, which is then not evaluated
 * @param rows the rows of the columns that pass the query's filters
 */
private[lightgbm_spark] final class SparkBatch private[shim] (
    val columns: Array[SparkColumn],
    val assembler: Option[Assembler],
    val rows: Array[Int])

private[lightgbm_spark] object SparkBatch {

  /** Returns the batches of a columnar scan if the plan allows it, and else collects its rows. */
  def of(frame: DataFrame): RDD[SparkBatch] = ColumnarScan.read(frame).getOrElse {
    val types = frame.schema.map(_.dataType).toArray
    frame.queryExecution.toRdd.mapPartitions { rows =>
      val buffer = new RowBuffer(types)
      Iterator.continually(rows).takeWhile(_.hasNext).map { _ =>
        buffer.clear()
        while (!buffer.isFull && rows.hasNext) buffer.add(rows.next(), buffer.size)
        new SparkBatch(buffer.columns, None, Array.range(0, buffer.size))
      }
    }
  }
}
