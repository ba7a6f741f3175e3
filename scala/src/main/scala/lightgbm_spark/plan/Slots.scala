package lightgbm_spark.plan

import scala.collection.mutable

import lightgbm_spark.params.EstimatorParams
import org.apache.spark.ml.attribute.{AttributeGroup, NominalAttribute}
import org.apache.spark.sql.types.StructField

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
  def of(params: EstimatorParams, settings: Settings, features: StructField): Slots = {
    val attributes =
      if (params.getSlotNames.nonEmpty) Vector.empty
      else
        AttributeGroup
          .fromStructField(features)
          .attributes
          .toVector
          .flatMap(_.toVector)
          .zipWithIndex
    val names = params.getSlotNames.toVector ++
      attributes.map { case (attribute, index) => attribute.name.getOrElse(index.toString) }
    val byMetadata = attributes.collect { case (_: NominalAttribute, index) => index }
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
