package lightgbm_spark.plan

import scala.collection.mutable

import lightgbm_spark.config.{Keys, Settings}
import lightgbm_spark.params.EstimatorParams
import lightgbm_spark.util.refuse

/** The features' names as the user gave them, if any, and the positions of the categorical ones. */
private[lightgbm_spark] final case class Slots(names: Vector[String], categorical: Seq[Int]) {
  def describe(index: Int): String =
    s"feature $index" + names.lift(index).fold("")(name => s" ($name)")

  /** Returns the names made safe for a model's text, with a suffix where two would be equal. */
  def namesForModelText: Array[String] = {
    val taken = mutable.Set.empty[String]
    names.toArray.map { name =>
      val safe = Slots.forModelText(name)
      (Iterator(safe) ++ Iterator.from(1).map(n => s"${safe}_$n")).find(taken.add).get
    }
  }
}

private[lightgbm_spark] object Slots {
  private val Reserved = """[\p{Z}\p{C}",:=\\\[\]{}]""".r

  /** Replaces the characters that have a meaning in a model's text or its JSON. */
  def forModelText(name: String): String =
    if (name.isEmpty) "_" else Reserved.replaceAllIn(name, "_")

  /** Finds the names and categorical features. `coded` are those that a warm start has coded. */
  def of(
      params: EstimatorParams,
      settings: Settings,
      features: Features,
      inputs: Vector[InputFeature],
      coded: Iterable[Int]): Slots = {
    val names =
      if (params.getSlotNames.nonEmpty) params.getSlotNames.toVector
      else inputs.indices.toVector.map(at => inputs(at).name.getOrElse(at.toString))
    val monotone = settings(Keys.MonotoneConstraints)
    val byMetadata = inputs.indices.filter { at =>
      val input = inputs(at)
      // A boolean splits the same either way, but a monotone constraint needs it to be a number.
      val isFlag = input.isBoolean && monotone.lift(at).forall(_ == 0)
      // Setting slotNames overrides the metadata of a vector's slots.
      val isNominal = input.nominal.nonEmpty && !(input.isSlot && params.getSlotNames.nonEmpty)
      input.isString || isFlag || isNominal
    }
    val byName = params.getCategoricalSlotNames.toSeq.flatMap { name =>
      val exact = names.indices.filter(names(_) == name)
      Seq(exact, names.indices.filter(names(_).equalsIgnoreCase(name))).find(_.nonEmpty).getOrElse {
        refuse(
          s"""categoricalSlotNames has "$name", but neither slotNames nor the metadata of """ +
            s""""${features.name}" gives a feature that name.""")
      }
    }
    val byIndex = settings(Keys.CategoricalFeature)
    Slots(names, (byMetadata ++ byName ++ byIndex ++ coded).distinct.sorted)
  }
}
