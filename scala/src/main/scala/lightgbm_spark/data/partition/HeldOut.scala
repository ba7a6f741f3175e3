package lightgbm_spark.data.partition

import lightgbm_spark.data.block.{Block, Cells, Checksum, RowSample, Rows}
import lightgbm_spark.plan.{DataShape, TrainingPlan, Validation}
import lightgbm_spark.util.loop
import org.apache.spark.rdd.RDD

/** The input with the rows of `sample` turned into validation rows, for `validationFraction`. */
private[lightgbm_spark] final case class HeldOut private (all: Rows, sample: RowSample)
    extends Rows {

  override def storedCells: Long = all.storedCells
  override def coder: Cells => Cells = all.coder

  override def checksum: Long =
    Checksum.step(all.checksum, sample.size.toLong << 32 | sample.seed & 0xffffffffL)

  override def loaders(onlyCached: Boolean): RDD[() => Seq[Block]] = {
    val own = sample
    all.loaders(onlyCached).map(load => () => load().flatMap(HeldOut.split(_, own)))
  }
}

private[lightgbm_spark] object HeldOut {
  def of(rows: Rows, shape: DataShape, plan: TrainingPlan): Rows = plan.columns.validation match {
    case Some(Validation.OfRows(_, seed)) =>
      val all = shape.trainingRows + shape.validationRows
      HeldOut(rows, RowSample.upTo(shape.validationRows.toInt, all, ~seed))
    case _ => rows
  }

  private def split(block: Block, sample: RowSample): Seq[Block] = {
    val held = sample.within(block.start, block.end).map(row => (row - block.start).toInt)
    val kept = new Array[Int](block.rows - held.length)
    var passed = 0
    loop(block.rows) { row =>
      if (passed < held.length && held(passed) == row) passed += 1 else kept(row - passed) = row
    }
    val before = sample.countBefore(block.start).toLong
    Seq((kept, block.start - before, false), (held, before, true)).collect {
      case (rows, start, isValidation) if rows.nonEmpty =>
        block.selectRows(rows, start).copy(isValidation = isValidation)
    }
  }
}
