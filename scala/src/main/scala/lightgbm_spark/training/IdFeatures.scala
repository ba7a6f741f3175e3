package lightgbm_spark.training

import lightgbm_spark.data.block.Rows
import lightgbm_spark.data.categories.CodedIds
import lightgbm_spark.model.CategoryList
import lightgbm_spark.plan.{ColumnResolver, DataShape, TrainingPlan}

/**
 * The categorical features of a fit whose numbers are too large to be their own codes.
 *
 * @param hasUncodedCheckpoint whether the fit resumes one of version 0.5.1, whose trees and bins
 *   have the ids themselves
 */
private[training] final class IdFeatures(
    plan: TrainingPlan,
    table: ColumnResolver,
    rows: Rows,
    hasUncodedCheckpoint: => Boolean) {
  import plan.columns.features
  import plan.start

  private val inputs = features.inputs(table)

  /** Those that no warm start has coded yet, each with its value that is farthest from 0. */
  private val large: Map[Int, Double] = {
    val candidates = plan.slots.categorical.diff(features.strings).filterNot { at =>
      start.kinds.contains(at) || start.unownedLists.nonEmpty ||
      start.rawFeatures.get(at).exists(_.forall(_ >= CodedIds.MinCodedValue)) ||
      inputs.lift(at).exists(input => input.isBoolean || input.values.nonEmpty)
    }
    val found = CodedIds.magnitudes(rows, candidates).filter { case (at, largest) =>
      largest >= CodedIds.MinCodedValue && (largest < CategoryList.LargestExact || !start.rawFeatures
        .contains(at))
    }
    if (found.isEmpty || hasUncodedCheckpoint) Map.empty else found
  }

  /** If a double cannot tell some ids apart: the plan that reads their columns as strings. */
  def planWithStrings: Option[TrainingPlan] = {
    val inexact = large.keys.filter { at =>
      large(at) >= CategoryList.LargestExact && inputs.lift(at).exists(_.isWhole)
    }
    if (inexact.isEmpty) None
    else Some(plan.copy(columns = plan.columns.copy(features = features.withStrings(inexact))))
  }

  def coded(shape: DataShape): Option[CodedIds] = {
    // The small numbers that a warm start's trees list stay their own codes.
    val known = start.ids ++ large.keys.map { at =>
      val largest = start.rawFeatures.get(at).flatten.getOrElse(-1)
      at -> CategoryList.ofIntegers((0 to largest).map(_.toString))
    }
    if (known.isEmpty) None else Some(CodedIds.of(rows, shape, known))
  }
}
