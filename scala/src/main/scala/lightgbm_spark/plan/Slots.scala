package lightgbm_spark.plan

import scala.collection.mutable

import lightgbm_spark.params.EstimatorParams
import org.apache.spark.sql.types.StructType

/**
 * The features' names, and which of them are categorical.
 *
 * @param names as the user gave them, or empty
 */
private[lightgbm_spark] final case class Slots(names: Vector[String], categorical: Seq[Int]) {
  def describe(index: Int): String =
    s"feature $index" + names.lift(index).fold("")(name => s" ($name)")

  /** Distinct names without the characters that have a meaning in a model's text or its JSON. */
  def namesForModelText: Array[String] = {
    val taken = mutable.Set.empty[String]
    names.toArray.map { name =>
      val safe = if (name.isEmpty) "_" else name.replaceAll("""[\p{Z}\p{C}",:=\\\[\]{}]""", "_")
      (Iterator(safe) ++ Iterator.from(1).map(n => s"${safe}_$n")).find(taken.add).get
    }
  }
}

private[lightgbm_spark] object Slots {
  def of(
      params: EstimatorParams,
      settings: Settings,
      features: Features,
      schema: StructType): Slots = {
    // The names that a user gives to a vector's slots put its metadata aside.
    val isRenamed = params.getSlotNames.nonEmpty
    val described =
      if (isRenamed && features.isInstanceOf[Features.InVector]) Vector.empty
      else features.described(schema)
    val names = if (isRenamed) params.getSlotNames.toVector else described.map(_._1)
    val byMetadata = described.indices.filter(described(_)._2)
    val byName = params.getCategoricalSlotNames.toSeq.flatMap { name =>
      Some(names.indices.filter(names(_) == name)).filter(_.nonEmpty).getOrElse {
        refuse(
          s"""categoricalSlotNames has "$name", but neither slotNames nor the metadata of """ +
            s""""${features.name}" gives a feature that name.""")
      }
    }
    val byIndex = settings.list("categorical_feature").map(_.toInt)
    Slots(names, (byMetadata ++ byName ++ byIndex).distinct.sorted)
  }
}
