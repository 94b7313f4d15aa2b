package conformance

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// pending lists the cases that are known to fail, each with its subjects. A test's name
// covers the rows of its table, and "cluster" stands for the cluster on every store.
// PENDING=1 runs them all the same.
var pending = map[string]string{
	"TestABadRescheduleChangesNothing":                               "river",
	"TestABadTriggerIsReportedAndAskedAgainLater/Goexit":             "cluster",
	"TestAChangeAbandonsARetry/Reschedule":                           "river",
	"TestAChangeAbandonsARetry/Update":                               "cluster river",
	"TestAChangeDuringARunTakesOverAfterIt/Reschedule":               "river",
	"TestAChangeDuringARunTakesOverAfterIt/Update":                   "river",
	"TestAChangeKeepsAPauseAndDropsWhatItHeldBack/Reschedule":        "cluster river",
	"TestAChangeKeepsAPauseAndDropsWhatItHeldBack/Update":            "cluster river",
	"TestAChangeLosesNoOccurrenceThatJitterHoldsBack/Reschedule":     "cluster river",
	"TestAChangeLosesNoOccurrenceThatJitterHoldsBack/Update":         "river",
	"TestAChangedRateCarriesOnFromTheLastRun/Reschedule":             "river",
	"TestAChangedRateCarriesOnFromTheLastRun/Update":                 "river",
	"TestACrashedRunIsGivenUp/after_three_reruns":                    "river",
	"TestADeployAsksACustomTriggerAgainThoughItsTextIsTheSame":       "cluster river",
	"TestADeployChangesAScheduleThatHasNoText/after_the_old":         "cluster river",
	"TestADeployChangesAScheduleThatHasNoText/beside_the_old":        "cluster river",
	"TestADeployFirstCatchesUp":                                      "river",
	"TestADeployKeepsAPauseAndEndsAReschedule":                       "river",
	"TestAOneTimeTaskThatIsDueRunsOnceThoughItsDelayChanged":         "river",
	"TestAPauseHasATimeAndAReason":                                   "cluster river",
	"TestAPauseLetsARunEndAndHoldsBackItsRetry":                      "river",
	"TestAReloadChangesTheScheduleAndKeepsAPause":                    "river",
	"TestARerunCountsAsAnAttemptButNotAsARetry":                      "river",
	"TestARescheduleToOneRunCanBeUndone":                             "river",
	"TestARescheduleToOneRunFinishesTheTask":                         "river",
	"TestARescheduleToTheSameCronLosesNothing":                       "cluster",
	"TestARunInFlightIsOverdueUntilItSucceeds":                       "cluster river",
	"TestARunThatFailsAfterAChangeIsNotRetried/Reschedule":           "river",
	"TestARunThatFailsAfterAChangeIsNotRetried/Update":               "cluster river",
	"TestASharedTaskStaysControllableAfterCancel":                    "cluster river",
	"TestATaskThatDropsEveryOccurrenceIsOverdue":                     "cluster river",
	"TestATaskThatHasEndedRefusesControls/cancelled":                 "river",
	"TestATaskThatHasEndedRefusesControls/finished":                  "river",
	"TestATimeInTheYear2300IsKept/At":                                "cluster",
	"TestATimeInTheYear2300IsKept/StartAt":                           "cluster",
	"TestATimeInTheYear2300IsKept/custom":                            "cluster",
	"TestATriggerIsNotAskedTwiceAtOnce":                              "river",
	"TestAZoneIsNotItsName":                                          "cluster river",
	"TestAnInterruptDoesNotReachTheNextRun":                          "river",
	"TestAnInterruptedRunIsNotRetried/Interrupt":                     "river",
	"TestAnInterruptedRunIsNotRetried/Interrupt_and_panic":           "river",
	"TestAnInterruptedRunIsNotRetried/its_context":                   "cluster",
	"TestAnInterruptedRunIsNotRetried/its_context_and_panic":         "cluster river",
	"TestAnObserverMayRemoveATaskThatHasFinished":                    "cluster river",
	"TestAnOutageInADeployKeepsTheNewSchedule":                       "river",
	"TestAnOutageShowsInHealthStatusAndControls":                     "cluster river",
	"TestControlsReachEveryReplicaAndSurviveRestarts":                "river",
	"TestHistoryHasAttemptsAndDropsOldestFirst":                      "river",
	"TestHistoryKeepsTheLatestTen":                                   "river",
	"TestInterruptNeedsARunInFlight":                                 "river",
	"TestInterruptReachesAnotherReplica":                             "river",
	"TestListingsThatOverlapAreASecondOldAtMost":                     "cluster river",
	"TestOverdueCountsFromTheOldestOccurrenceWithoutASuccess":        "cluster river",
	"TestPausingOrResumingTwiceDoesNothing":                          "river",
	"TestResetAbandonsARetry":                                        "cluster river",
	"TestResetReachesEveryReplica":                                   "cluster river",
	"TestResetUndoesAReschedule/custom":                              "cluster river",
	"TestResetUndoesAReschedule/rate":                                "cluster river",
	"TestResumeDropsWhatPassedWhateverTheTaskWasDoing/retrying_all":  "cluster river",
	"TestResumeDropsWhatPassedWhateverTheTaskWasDoing/retrying_once": "cluster river",
	"TestResumeDropsWhatPassedWhateverTheTaskWasDoing/running_all":   "cluster river",
	"TestResumeDropsWhatPassedWhateverTheTaskWasDoing/running_once":  "cluster river",
	"TestResumeDropsWhatPassedWhateverTheTaskWasDoing/waiting_all":   "river",
	"TestResumeDropsWhatPassedWhateverTheTaskWasDoing/waiting_skip":  "river",
	"TestRunNowDoesNotMoveAFixedDelay":                               "river",
	"TestRunNowIsOneAttemptOutsideTheSchedule":                       "river",
	"TestRunNowLeavesAPendingRetryAlone":                             "river",
	"TestRunNowWaitsForTheRunInFlightAndRequestsMerge":               "river",
	"TestRunNowWorksDuringAPause":                                    "river",
	"TestRunningListsTheRunInFlight":                                 "cluster river",
	"TestRunsThatFinishDuringALongOutageAreNotRepeated":              "cluster river",
	"TestShutdownHandsOverTheRunThatItCancels":                       "river",
	"TestTheLogicalTimeOfACustomTriggerIsInItsZone":                  "cluster river",
	"TestThePropertiesHoldAfterAReloadThatFailedHalfway":             "cluster river",
	"TestTheRegistrarIsHealthyFromStartToDestroy":                    "cluster river",
	"TestTheRegistrarReachesEveryControl":                            "cluster river",
	"TestThreeDaysOfSecondsAreCountedExactly/misfire":                "cluster",
	"TestThreeDaysOfSecondsAreCountedExactly/paused":                 "cluster",
	"TestUpdateUndoesARescheduleOnlyWithANewTrigger":                 "river",
	"TestUpdateWithACustomTriggerUndoesAReschedule":                  "cluster river",
	"TestUpdateWithTheSameTriggerTakesOnlyTheRunAndThePolicy":        "river",
	"TestWhatPassesWhileATaskIsDisabledEverywhereNeverRuns":          "cluster river",
}

func skipIfPending(t *testing.T, name string, s *subject) {
	test, _, _ := strings.Cut(name, "/")
	listed := strings.Fields(pending[name] + " " + pending[test])
	if os.Getenv("PENDING") == "" && (slices.Contains(listed, s.Name) || s.traits == clusterTraits && slices.Contains(listed, "cluster")) {
		t.Skip("known to fail; PENDING=1 runs it")
	}
}
