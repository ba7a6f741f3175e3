package lightgbm_spark.plan

import lightgbm_spark.scoring.Header

/** New trees add to the raw scores of a warm start's model, so both must be on one scale. */
private[plan] object StartObjective {
  private val OwnParameter = Map(
    "quantile" -> "alpha",
    "huber" -> "alpha",
    "fair" -> "fair_c",
    "poisson" -> "poisson_max_delta_step",
    "tweedie" -> "tweedie_variance_power")

  /**
   * The settings, with the model's objective and its parameters where the user has set none.
   *
   * @param known the objectives that the estimator takes
   */
  def adopted(settings: Settings, model: Header, text: String, known: Seq[String]): Settings = {
    val theirs = model.objective.head
    if (theirs == "custom") settings
    else {
      def isUnset(key: String) = !settings.byKey.get(key).exists(_.isExplicit)
      def stated(key: String) =
        s"\n\\[$key: ([-+.e0-9]+)\\]".r
          .findFirstMatchIn(text)
          .map(key -> _.group(1).toDouble.toString)
      val objective =
        if (isUnset("objective") && known.contains(theirs))
          Seq("objective" -> theirs) ++ OwnParameter.get(theirs).flatMap(stated)
        else Nil
      val link = Seq("sigmoid" -> model.sigmoid.toString).filter(_ => model.sigmoid != 1) ++
        Seq("reg_sqrt" -> "true").filter(_ => model.objective.contains("sqrt"))
      val result = settings.withValues((objective ++ link).collect {
        case (key, value) if isUnset(key) && !settings.text(key).contains(value) =>
          Setting(key, value, s"$key=$value of modelString")
      })
      val ours = Objectives.mainName(result.text("objective").mkString)
      val before = scale(theirs, model.sigmoid, model.objective.contains("sqrt"))
      val now = scale(ours, result.double("sigmoid").getOrElse(1), result.isTrue("reg_sqrt"))
      if (known.contains(ours) && before != now)
        refuse(
          s"modelString has the objective $theirs, whose raw scores are $before, but those of " +
            s"$ours would be $now. " +
            (if (known.contains(theirs)) "Leave objective, sigmoid and reg_sqrt unset."
             else "Go on with an estimator that takes its objective."))
      result
    }
  }

  private def scale(objective: String, sigmoid: Double, takesRoot: Boolean): String = {
    // A model's text has six digits of it.
    def odds(slope: Double) = if (slope == 1) "log-odds" else f"log-odds over $slope%.6g"
    objective match {
      case "binary" => odds(sigmoid)
      case "cross_entropy" => odds(1)
      case "multiclassova" => s"${odds(sigmoid)} of each class"
      case "multiclass" => "logarithms of the classes' probabilities"
      case "cross_entropy_lambda" => "inputs of softplus"
      case "poisson" | "gamma" | "tweedie" => "logarithms of the labels"
      case _ if takesRoot && Objectives.WithRoots.contains(objective) => "roots of the labels"
      case _ => "on the scale of the labels"
    }
  }
}
