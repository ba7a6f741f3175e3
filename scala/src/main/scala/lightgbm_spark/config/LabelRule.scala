package lightgbm_spark.config

import lightgbm_spark.model.Objectives

/** The labels that an objective can learn from. LightGBM would silently round or clip others. */
private[lightgbm_spark] final case class LabelRule(
    least: Double,
    most: Double,
    isWhole: Boolean,
    expected: String) {
  def allows(label: Double): Boolean =
    label >= least && label <= most && (!isWhole || label == math.rint(label))
}

private[lightgbm_spark] object LabelRule {
  // LightGBM holds labels as floats, and clips them at this value.
  private val Largest = 1e38
  private val DefaultGains = 31

  def of(
      objective: String,
      settings: Settings,
      classes: Option[Int],
      maxClasses: Int): LabelRule = {
    def whole(count: Int, why: String) =
      LabelRule(0, count - 1.0, isWhole = true, s"a whole number from 0 to ${count - 1} ($why)")

    objective match {
      case "binary" =>
        LabelRule(0, 1, isWhole = true, """0 or 1 (for more classes, set objective="multiclass")""")
      case _ if Objectives.Multiclass.contains(objective) =>
        classes.fold(whole(maxClasses, s"maxNumClasses is $maxClasses"))(count =>
          whole(count, s"there are $count classes"))
      case _ if Objectives.Ranking.contains(objective) =>
        val gains = settings.get(Keys.LabelGain).fold(DefaultGains)(_.size)
        whole(gains, "labelGain needs a gain for each label")
      case "cross_entropy" | "cross_entropy_lambda" =>
        LabelRule(0, 1, isWhole = false, s"from 0 to 1 for $objective")
      case "poisson" | "gamma" | "tweedie" =>
        LabelRule(0, Largest, isWhole = false, s"from 0 to 1e38 for $objective")
      case _ => LabelRule(-Largest, Largest, isWhole = false, "a number from -1e38 to 1e38")
    }
  }
}
