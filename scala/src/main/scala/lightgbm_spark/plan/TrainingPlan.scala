package lightgbm_spark.plan

import lightgbm_spark.FObjTrait
import lightgbm_spark.params.{ClassificationParams, EstimatorParams, RankingParams}
import lightgbm_spark.scoring.ForeignText
import org.apache.spark.ml.attribute.AttributeGroup
import org.apache.spark.sql.types.StructType

/**
 * All that a fit has been asked to do, checked as far as it can be without the data.
 *
 * @param classes of a multiclass objective, where num_class, modelString or the label's metadata
 *   tells them
 * @param gradients a custom objective
 * @param inactive the settings that were given and that LightGBM leaves unused, each with the
 *   reason
 */
private[lightgbm_spark] final case class TrainingPlan(
    settings: Settings,
    devices: DeviceSetting,
    objective: String,
    metrics: Seq[String],
    classes: Option[Int],
    labels: LabelRule,
    columns: InputColumns,
    slots: Slots,
    distribution: Distribution,
    start: Start,
    batches: Int,
    gradients: Option[FObjTrait],
    inactive: Vector[(String, String)] = Vector.empty) {
  def isMulticlass: Boolean = Objectives.Multiclass.contains(objective)
  def rounds: Int = settings.int("num_iterations").get
  def patience: Option[Int] = settings.int("early_stopping_round").filter(_ > 0)

  /**
   * The setting, if any, whose random draws LightGBM starts afresh whenever a parameter changes.
   * With GOSS it also frees rows that it goes on reading.
   */
  def againstResets: Option[String] =
    Seq(
      settings.isDart -> "DART",
      settings.isGoss -> "GOSS",
      settings.isTrue("extra_trees") -> "extra_trees").collectFirst { case (true, name) => name }

  def binSampleSize: Int = settings.int("bin_construct_sample_cnt").get
  def binSampleSeed: Int =
    settings.int("data_random_seed").orElse(settings.int("seed")).getOrElse(1)
}

private[lightgbm_spark] object TrainingPlan {
  def of(params: EstimatorParams, schema: StructType): TrainingPlan = {
    val table = new Columns(schema)
    val asGiven = InputColumns.of(params, table)
    val inputs = asGiven.features.inputs(table)
    val label = Input.ofColumn(asGiven.label, table(asGiven.label))
    val earlier = Some(params.getModelString).filter(_.trim.nonEmpty).map(ForeignText.checked)
    val start = earlier.fold(Start.Empty)(
      Start.of(_, params, asGiven, inputs, label.values.getOrElse(Vector.empty)))
    val columns = asGiven.copy(features = asGiven.features.withStrings(start.strings.keys))

    val known = objectivesOf(params)
    val settings =
      start.header.foldLeft(Settings.of(params))(StartObjective.adopted(_, _, earlier.get, known))
    val objective =
      settings.text("objective").map(Objectives.mainName).filter(known.contains).getOrElse {
        refuse(s"${settings.origin("objective")}: ${params.getClass.getSimpleName} takes one of " +
          s"${known.mkString(", ")}.")
      }
    val classes = settings
      .int("num_class")
      .orElse(start.classes)
      .orElse(label.nominal.flatMap(_.getNumValues).map(_ max 2))
    if (params.getReferenceDataset.nonEmpty)
      refuse("referenceDataset would have no effect: every fit finds its own bins. Clear it.")
    val plan = InactiveSettings.removed(
      TrainingPlan(
        settings,
        DeviceSetting.of(settings.byKey("device_type")),
        objective,
        Metrics.of(settings, objective),
        classes,
        LabelRule.of(objective, settings, classes, params.getMaxNumClasses),
        columns,
        Slots.of(params, settings, columns.features, inputs, start.kinds.keys),
        Distribution.of(params, settings),
        start,
        params.getNumBatches max 1,
        params.get(params.fobj)
      ))
    SettingRules.check(plan)
    DataShape.requireFit(
      plan,
      widthOf(columns.features, table, inputs),
      if (plan.isMulticlass) classes else Some(1))
    plan
  }

  private def objectivesOf(params: EstimatorParams): Seq[String] = params match {
    case _: ClassificationParams => Objectives.Classification
    case _: RankingParams => Objectives.Ranking ++ Objectives.Regression
    case _ => Objectives.Regression
  }

  /** The number of features, if the schema tells it. */
  private def widthOf(features: Features, table: Columns, inputs: Vector[Input]): Option[Int] =
    features match {
      case Features.InVector(name) =>
        AttributeGroup
          .fromStructField(table(name))
          .numAttributes
          .orElse(Some(inputs.size).filter(_ > 0))
      case _ => Some(inputs.size).filter(_ > 0)
    }
}
