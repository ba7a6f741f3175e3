package lightgbm_spark.plan

import java.util.Locale

import lightgbm_spark.params.EstimatorParams

/** @param origin how the user wrote it, for messages; empty for a Param's default */
private[lightgbm_spark] final case class Setting(key: String, value: String, origin: String) {
  def isExplicit: Boolean = origin.nonEmpty

  /** The Param or the key under which the user gave it. */
  def name: String = origin.takeWhile(_ != '=')
}

/** The LightGBM parameters of a fit by their main keys, from the Params and passThroughArgs. */
private[lightgbm_spark] final case class Settings(byKey: Map[String, Setting]) {
  def text(key: String): Option[String] = byKey.get(key).map(_.value)
  def int(key: String): Option[Int] = text(key).map(_.toInt)
  def double(key: String): Option[Double] = text(key).map(_.toDouble)
  def isTrue(key: String): Boolean = text(key).contains("true")
  def list(key: String): Seq[String] = text(key).toList.flatMap(_.split(','))

  /** The setting, if the user gave it another value than this one. */
  def changedFrom(key: String, neutral: String): Option[Setting] =
    byKey.get(key).filter(setting => setting.isExplicit && setting.value != neutral)

  /** A setting with an empty value takes its key away. */
  def withValues(settings: Seq[Setting]): Settings =
    Settings((byKey ++ settings.map(own => own.key -> own)).filter(_._2.value.nonEmpty))

  def origin(key: String): String = byKey.get(key).filter(_.isExplicit).fold(key)(_.origin)

  def isDart: Boolean = text("boosting").contains("dart")
  def isForest: Boolean = text("boosting").exists(Set("rf", "random_forest"))
  def isGoss: Boolean = Seq("boosting", "data_sample_strategy").exists(text(_).contains("goss"))

  def isBagging: Boolean = int("bagging_freq").exists(_ > 0) &&
    Seq("", "pos_", "neg_").exists(side => double(s"${side}bagging_fraction").exists(_ < 1))

  /** LightGBM's parameter string. An override with an empty value leaves its key out. */
  def render(overrides: (String, String)*): String =
    (byKey.map { case (key, setting) => key -> setting.value } ++ overrides).toSeq.sorted
      .collect {
        case (key, value) if value.nonEmpty => s"$key=${ValueForm.forLightGBM(key, value)}"
      }
      .mkString(" ")
}

private[lightgbm_spark] object Settings {
  def of(params: EstimatorParams): Settings = {
    val (explicit, defaults) = fromParams(params).partition(_.isExplicit)
    val chosen =
      (explicit ++ parse(params.getPassThroughArgs)).groupBy(_.key).map { case (key, settings) =>
        settings.find(_.value != settings.head.value).foreach(contradiction(settings.head, _))
        key -> settings.head
      }
    // LightGBM derives from `seed` only those seeds that it is not given.
    val sent = defaults.filterNot(_.key.endsWith("_seed"))
    Settings(sent.map(setting => setting.key -> setting).toMap ++ chosen)
  }

  private def fromParams(params: EstimatorParams): Seq[Setting] =
    params.declarations.flatMap { case (param, key) =>
      key.filter(_ => params.isDefined(param)).flatMap { key =>
        val (text, shown) = params.getOrDefault(param) match {
          case values: Array[_] => (values.mkString(","), values.mkString("[", ", ", "]"))
          case text: String => (text.trim, "\"" + text + "\"")
          case other => (other.toString, other.toString)
        }
        val origin = if (params.isSet(param)) s"${param.name}=$shown" else ""
        if (text.isEmpty) None else Some(checked(Parameters.named(key).get, text, origin))
      }
    }

  private def parse(arguments: String): Seq[Setting] =
    arguments
      .replaceAll("(?U)\\s*([=,])\\s*", "$1")
      .split("(?U)\\s+")
      .toList
      .filter(_.nonEmpty)
      .map { pair =>
        val origin = s"$pair in passThroughArgs"
        pair.split("=", -1).map(_.replaceAll("^[\"']|[\"']$", "")) match {
          case Array(name, text) =>
            val lowerCase = name.toLowerCase(Locale.ROOT)
            val parameter = Parameters.named(lowerCase).getOrElse {
              val advice = XGBoostNames.Parameters
                .get(lowerCase)
                .fold(s"Did you mean ${Parameters.nearestName(lowerCase)}?")(ours =>
                  s"That is XGBoost's word; here it is $ours.")
              refuse(s"$origin: LightGBM has no parameter $name. $advice")
            }
            checked(parameter, text, origin)
          case _ => refuse(s"$origin is not of the form key=value.")
        }
      }

  private def checked(parameter: Parameter, text: String, origin: String): Setting =
    if (parameter.refusal.nonEmpty && parameter.form != "bool") {
      Setting(parameter.key, text.toLowerCase(Locale.ROOT), origin)
    } else {
      XGBoostNames.refuseValue(parameter.key, text.toLowerCase(Locale.ROOT), origin)
      ValueForm.normalise(parameter.form, text.toLowerCase(Locale.ROOT)) match {
        case Right(value) if parameter.key == "tree_learner" =>
          Setting(parameter.key, value.stripSuffix("_parallel"), origin)
        case Right(value) => Setting(parameter.key, value, origin)
        case Left(expected) => refuse(s"$origin: the value must be $expected.")
      }
    }

  private def contradiction(first: Setting, second: Setting): Nothing = {
    def shown(setting: Setting) =
      if (setting.key != "device_type") setting.origin
      else s"${setting.origin}, which asks for ${DeviceSetting.of(setting).learnerWords},"
    refuse(s"${shown(first)} contradicts ${shown(second).stripSuffix(",")}. Remove one of them.")
  }
}
