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
	"TestABadTriggerIsReportedAndAskedAgainLater/Goexit":             "pool lone cluster",
	"TestAChangeAbandonsARetry/Reschedule":                           "river",
	"TestAChangeAbandonsARetry/Update":                               "cluster river",
	"TestAChangeDuringARunTakesOverAfterIt/Reschedule":               "river",
	"TestAChangeDuringARunTakesOverAfterIt/Update":                   "river",
	"TestAChangeKeepsAPauseAndDropsWhatItHeldBack/Reschedule":        "pool lone cluster river",
	"TestAChangeKeepsAPauseAndDropsWhatItHeldBack/Update":            "pool lone cluster river",
	"TestAChangeLosesNoOccurrenceThatJitterHoldsBack/Reschedule":     "pool lone cluster river",
	"TestAChangeLosesNoOccurrenceThatJitterHoldsBack/Update":         "pool lone river",
	"TestAChangedRateCarriesOnFromTheLastRun/Reschedule":             "river",
	"TestAChangedRateCarriesOnFromTheLastRun/Update":                 "river",
	"TestACrashedRunIsGivenUp/after_three_reruns":                    "river",
	"TestADeployAsksACustomTriggerAgainThoughItsTextIsTheSame":       "cluster river",
	"TestADeployChangesAScheduleThatHasNoText/after_the_old":         "cluster river",
	"TestADeployChangesAScheduleThatHasNoText/beside_the_old":        "cluster river",
	"TestADeployFirstCatchesUp":                                      "river",
	"TestADeployKeepsAPauseAndEndsAReschedule":                       "river",
	"TestAJumpAheadThatIsCorrectedSilencesNothing":                   "pool lone",
	"TestAOneTimeTaskThatIsDueRunsOnceThoughItsDelayChanged":         "river",
	"TestAPauseHasATimeAndAReason":                                   "pool lone cluster river",
	"TestAPauseLetsARunEndAndHoldsBackItsRetry":                      "river",
	"TestAReloadChangesTheScheduleAndKeepsAPause":                    "river",
	"TestARerunCountsAsAnAttemptButNotAsARetry":                      "river",
	"TestARescheduleToOneRunCanBeUndone":                             "river",
	"TestARescheduleToOneRunFinishesTheTask":                         "river",
	"TestARescheduleToTheSameCronLosesNothing":                       "pool lone cluster",
	"TestARunInFlightIsOverdueUntilItSucceeds":                       "pool lone cluster river",
	"TestARunThatFailsAfterAChangeIsNotRetried/Reschedule":           "river",
	"TestARunThatFailsAfterAChangeIsNotRetried/Update":               "cluster river",
	"TestASharedTaskStaysControllableAfterCancel":                    "cluster river",
	"TestATaskThatDropsEveryOccurrenceIsOverdue":                     "pool lone cluster river",
	"TestATaskThatHasEndedRefusesControls/cancelled":                 "river",
	"TestATaskThatHasEndedRefusesControls/finished":                  "river",
	"TestATimeInTheYear2300IsKept/At":                                "pool lone cluster",
	"TestATimeInTheYear2300IsKept/StartAt":                           "pool lone cluster",
	"TestATimeInTheYear2300IsKept/custom":                            "pool lone cluster",
	"TestATriggerIsNotAskedTwiceAtOnce":                              "pool lone river",
	"TestAZoneIsNotItsName":                                          "pool lone cluster river",
	"TestAnInterruptDoesNotReachTheNextRun":                          "river",
	"TestAnInterruptedRunIsNotRetried/Interrupt":                     "river",
	"TestAnInterruptedRunIsNotRetried/Interrupt_and_panic":           "pool lone river",
	"TestAnInterruptedRunIsNotRetried/its_context":                   "cluster",
	"TestAnInterruptedRunIsNotRetried/its_context_and_panic":         "pool lone cluster river",
	"TestAnObserverMayRemoveATaskThatHasFinished":                    "pool lone cluster river",
	"TestAnOutageInADeployKeepsTheNewSchedule":                       "river",
	"TestAnOutageShowsInHealthStatusAndControls":                     "cluster river",
	"TestControlsReachEveryReplicaAndSurviveRestarts":                "river",
	"TestHistoryHasAttemptsAndDropsOldestFirst":                      "river",
	"TestHistoryKeepsTheLatestTen":                                   "river",
	"TestInterruptNeedsARunInFlight":                                 "river",
	"TestInterruptReachesAnotherReplica":                             "river",
	"TestListingsThatOverlapAreASecondOldAtMost":                     "cluster river",
	"TestOverdueCountsFromTheOldestOccurrenceWithoutASuccess":        "pool lone cluster river",
	"TestPausingOrResumingTwiceDoesNothing":                          "river",
	"TestResetAbandonsARetry":                                        "pool lone cluster river",
	"TestResetReachesEveryReplica":                                   "cluster river",
	"TestResetUndoesAReschedule/custom":                              "pool lone cluster river",
	"TestResetUndoesAReschedule/rate":                                "pool lone cluster river",
	"TestResumeDropsWhatPassedWhateverTheTaskWasDoing/retrying_all":  "pool lone cluster river",
	"TestResumeDropsWhatPassedWhateverTheTaskWasDoing/retrying_once": "pool lone cluster river",
	"TestResumeDropsWhatPassedWhateverTheTaskWasDoing/running_all":   "pool lone cluster river",
	"TestResumeDropsWhatPassedWhateverTheTaskWasDoing/running_once":  "pool lone cluster river",
	"TestResumeDropsWhatPassedWhateverTheTaskWasDoing/waiting_all":   "river",
	"TestResumeDropsWhatPassedWhateverTheTaskWasDoing/waiting_skip":  "river",
	"TestRunNowDoesNotMoveAFixedDelay":                               "river",
	"TestRunNowIsOneAttemptOutsideTheSchedule":                       "river",
	"TestRunNowLeavesAPendingRetryAlone":                             "river",
	"TestRunNowWaitsForTheRunInFlightAndRequestsMerge":               "river",
	"TestRunNowWorksDuringAPause":                                    "river",
	"TestRunningListsTheRunInFlight":                                 "pool lone cluster river",
	"TestRunsThatFinishDuringALongOutageAreNotRepeated":              "cluster river",
	"TestShutdownHandsOverTheRunThatItCancels":                       "river",
	"TestTheLogicalTimeOfACustomTriggerIsInItsZone":                  "cluster river",
	"TestThePropertiesHoldAfterAReloadThatFailedHalfway":             "cluster river",
	"TestTheRegistrarIsHealthyFromStartToDestroy":                    "cluster river",
	"TestTheRegistrarReachesEveryControl":                            "pool lone cluster river",
	"TestThreeDaysOfSecondsAreCountedExactly/misfire":                "pool lone cluster",
	"TestThreeDaysOfSecondsAreCountedExactly/paused":                 "pool lone cluster",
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
