package lightgbm_spark.plan

import scala.io.Source

import lightgbm_spark.loader.closing
import org.apache.commons.text.similarity.LevenshteinDistance

/**
 * @param refusal why no fit can honour it, if none can
 * @param unusedBecause why LightGBM's training ignores it, if it always does here
 * @param onlyValueOnCuda its default, if our CUDA learner takes nothing else
 */
private[lightgbm_spark] final case class Parameter(
    key: String,
    form: String,
    refusal: Option[String],
    unusedBecause: Option[String],
    onlyValueOnCuda: Option[String],
    aliases: Seq[String])

/** LightGBM's parameters, known without the library: the driver never loads one. */
private[lightgbm_spark] object Parameters {
  private val Refusals = Map(
    "file" -> "it belongs to LightGBM's command line and its files",
    "executor-file" -> "it names a file, and LightGBM trains on without one that it cannot read",
    "network" -> "Spark places the workers, as numTasks says, with one GPU each",
    "linear" -> "linear trees need raw feature values, and a worker receives only bins"
  )

  private val Unused = Map(
    "prediction" -> "it acts on LightGBM's predict, not on training",
    "command-line" -> "it acts only on LightGBM's command line and its files",
    "linear-only" -> "it needs linear_tree",
    "position" -> "it needs a column of positions"
  )

  /** Values at which a refused or an unused parameter asks for just what a fit does anyway. */
  val Harmless: Map[String, String] = Map(
    "task" -> "train",
    "num_machines" -> "1",
    "num_gpu" -> "1",
    "pre_partition" -> "true",
    "metric_freq" -> "1",
    "linear_tree" -> "false"
  )

  val all: Seq[Parameter] = closing(
    getClass.getResourceAsStream("/lightgbm_spark/parameters.txt")) { in =>
    Source.fromInputStream(in, "UTF-8").getLines().filterNot(_.startsWith("#")).toList.map { line =>
      val fields = line.split("\\s+").toList
      Parameter(
        fields(0),
        fields(1),
        Refusals.get(fields(2)),
        Unused.get(fields(2)),
        Some(fields(3)).filter(_.startsWith("only=")).map(_.stripPrefix("only=")),
        fields.drop(4)
      )
    }
  }

  private val byName: Map[String, Parameter] =
    all.flatMap(parameter => (parameter.key +: parameter.aliases).map(_ -> parameter)).toMap

  def named(name: String): Option[Parameter] = byName.get(name)

  def nearestName(name: String): String =
    byName.keys.toSeq.sorted.minBy(LevenshteinDistance.getDefaultInstance.apply(_, name).intValue)
}
