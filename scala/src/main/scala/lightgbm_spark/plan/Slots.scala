package lightgbm_spark.plan

import scala.collection.mutable

import lightgbm_spark.config.{Keys, Settings}
import lightgbm_spark.params.EstimatorParams
import lightgbm_spark.util.refuse

/**
 * The features' names, and which of them are categorical.
 *
 * @param names as the user gave them, or empty
 */
private[lightgbm_spark] final case class Slots(names: Vector[String], categorical: Seq[Int]) {
  def describe(index: Int): String =
    s"feature $index" + names.lift(index).fold("")(name => s" ($name)")

  /** Each as [[Slots.forModelText]] spells it, with a suffix where two would be equal. */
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

  /** Without the characters that have a meaning in a model's text or its JSON. */
  def forModelText(name: String): String =
    if (name.isEmpty) "_" else Reserved.replaceAllIn(name, "_")

  /** @param coded the features that the model of a warm start knows only by their codes */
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
      // With two values the splits are the same either way, but only a number has an order.
      val isFlag = input.isBoolean && monotone.lift(at).forall(_ == 0)
      // The names that a user gives to a vector's slots put its metadata aside.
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
