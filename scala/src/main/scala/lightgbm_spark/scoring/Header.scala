package lightgbm_spark.scoring

import scala.util.Try

import lightgbm_spark.plan.{Input, refuse}
import org.apache.spark.sql.types.DoubleType

/**
 * What a model's text says beside its trees.
 *
 * @param objective the words of its objective line, such as `binary sigmoid:1`
 * @param featureInfos for each feature its range, such as `[0:3]`; its categories; or `none`
 * @param lists the categories that it keeps for pandas, which does not say whose they are
 */
private[lightgbm_spark] final case class Header(
    width: Int,
    outputCount: Int,
    objective: Seq[String],
    sigmoid: Double,
    isAveraged: Boolean,
    featureNames: Seq[String],
    featureInfos: IndexedSeq[String],
    lists: Vector[CategoryList],
    inputs: Option[ModelInputs]) {

  def kindOf(feature: Int): FeatureKind =
    inputs.flatMap(_.kinds.get(feature)).getOrElse(FeatureKind.Number)

  /** A slot that has the name of a string feature holds that column's values, and not our codes. */
  def asMeant(feature: Int, input: Input): Input = {
    val name = inputs.flatMap(_.names.lift(feature)).flatten
    val isOfColumn = input.isSlot && kindOf(feature).isInstanceOf[FeatureKind.Strings] &&
      name.exists(own => input.name.exists(own.equalsIgnoreCase))
    if (isOfColumn) input.copy(dataType = Some(DoubleType)) else input
  }

  /** This header if it has a record of its inputs, and else one with a record that fits these. */
  def knowing(columns: Vector[Option[Input]]): Header =
    if (inputs.nonEmpty) this
    else {
      val strings = columns.indices.toVector.filter(columns(_).exists(_.isString))
      def nameOf(feature: Int) = columns(feature).flatMap(_.name).mkString
      for (name <- strings.find(isNumeric).map(nameOf))
        refuse(s"""Column "$name" holds strings, but the model was trained on numbers there.""")
      val owners = ownersOfLists(strings, columns).getOrElse {
        val found = if (strings.isEmpty) "none" else strings.map(nameOf).mkString(", ")
        refuse(
          s"The model has the categories of ${lists.size} string columns, which do not fit " +
            s"those of featuresCols: $found. Cast the columns to the types of training, and " +
            "those that pandas had as categories to strings.")
      }
      val coded = owners.zip(lists).map { case (feature, list) =>
        val isOfNumbers = list.areNumbers && !strings.contains(feature)
        feature -> (if (isOfNumbers) FeatureKind.Ids(list) else FeatureKind.Strings(list))
      }
      val others = (0 until width).filter(isCategorical).map(_ -> FeatureKind.Category)
      copy(inputs = Some(ModelInputs(Vector.empty, (others ++ coded).toMap, Vector.empty)))
    }

  /** The feature of each list, if there is no doubt. */
  private def ownersOfLists(
      strings: Vector[Int],
      columns: Vector[Option[Input]]): Option[Vector[Int]] = {
    val (categorical, others) =
      (0 until width).toVector.partition(at => isCategorical(at) || strings.contains(at))
    val untyped = (0 until width).filter(at => !isNumeric(at) && columns(at).exists(_.isVoid))
    def fit(owners: Vector[Int]) = owners.size == lists.size &&
      owners.zip(lists).forall { case (feature, list) => mayBeCodes(feature, list.values.size) }
    // pandas also codes a column that LightGBM then takes as numbers, such as an ordered one.
    def areAllCategorical = fit(categorical) &&
      categorical.zip(lists).forall { case (at, list) =>
        strings.contains(at) || list.areNumbers
      } &&
      !others.exists(mayBeCodes(_, lists.map(_.values.size).max))
    Seq(strings, (strings ++ untyped).sorted, (strings ++ untyped.filter(isCategorical)).sorted)
      .find(fit)
      .orElse(if (lists.nonEmpty && areAllCategorical) Some(categorical) else None)
  }

  /** Whether it is known to have been trained as a number. */
  private def isNumeric(feature: Int): Boolean =
    featureInfos.lift(feature).exists(_.startsWith("["))

  private def isCategorical(feature: Int): Boolean =
    featureInfos.lift(feature).exists(_ != "none") && !isNumeric(feature)

  /** Whether all of its values in training may have been codes below `count`. */
  private def mayBeCodes(feature: Int, count: Int): Boolean =
    featureInfos.lift(feature).filter(_ != "none").forall { info =>
      val values = info.split("[\\[:\\]]").filter(_.nonEmpty).map(text => Try(text.toInt).toOption)
      values.forall(_.exists(code => code < count && (code >= 0 || isCategorical(feature))))
    }
}
