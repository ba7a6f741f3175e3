package lightgbm_spark.plan

import lightgbm_spark.config.{Key, Setting, Settings}
import lightgbm_spark.config.Keys._
import lightgbm_spark.model.{Header, Objectives}
import lightgbm_spark.util.{refuse, when}

/** Keeps a warm start's objective on the model's scale, since new trees add to its raw scores. */
private[plan] object WarmStartObjective {
  private val OwnParameter = Map("quantile" -> Alpha, "huber" -> Alpha, "fair" -> FairC) ++
    Map("poisson" -> PoissonMaxDeltaStep, "tweedie" -> TweedieVariancePower)

  /**
   * Returns the settings with the model's objective and its parameters, where the user has set
   * none. `known` lists the objectives that the estimator takes.
   */
  def adopted(settings: Settings, model: Header, text: String, known: Seq[String]): Settings = {
    val theirs = model.objective.head
    if (theirs == "custom") settings
    else {
      def stated(key: Key[Double]) =
        s"\n\\[${key.name}: ([-+.e0-9]+)\\]".r
          .findFirstMatchIn(text)
          .map(found => key.set(found.group(1).toDouble))
      val objective =
        if (settings.explicit(Objective).nonEmpty || !known.contains(theirs)) Nil
        else Objective.set(theirs) +: OwnParameter.get(theirs).flatMap(stated).toList
      val link = when(model.sigmoid != 1)(Sigmoid.set(model.sigmoid)) ++
        when(model.objective.contains("sqrt"))(RegSqrt.set(true))
      val result = settings.updated((objective ++ link).collect {
        case Setting(key, value, _)
            if !settings.byKey.get(key).exists(own => own.isExplicit || own.value == value) =>
          Setting(key, value, s"$key=$value of modelString")
      })
      val ours = Objectives.mainName(result(Objective))
      val before = scale(theirs, model.sigmoid, model.objective.contains("sqrt"))
      val now = scale(ours, result(Sigmoid), result(RegSqrt))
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
    // A model's text keeps only six digits of the sigmoid's slope.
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
