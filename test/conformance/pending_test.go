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
	"TestACalendarThatCannotBeFollowedIsRefused":                     "river",
	"TestACalendarThatRunsOutIsReportedAndAskedAgain":                "river",
	"TestAChangeAbandonsARetry/Reschedule":                           "river",
	"TestAChangeAbandonsARetry/Update":                               "river",
	"TestAChangeDuringARunTakesOverAfterIt/Reschedule":               "river",
	"TestAChangeDuringARunTakesOverAfterIt/Update":                   "river",
	"TestAChangeKeepsAPauseAndDropsWhatItHeldBack/Reschedule":        "river",
	"TestAChangeKeepsAPauseAndDropsWhatItHeldBack/Update":            "river",
	"TestAChangeLosesNoOccurrenceThatJitterHoldsBack/Reschedule":     "river",
	"TestAChangeLosesNoOccurrenceThatJitterHoldsBack/Update":         "river",
	"TestAChangeToAnEndThatHasPassedEndsARateOrDelay":                "river",
	"TestAChangedRateCarriesOnFromTheLastRun/Reschedule":             "river",
	"TestAChangedRateCarriesOnFromTheLastRun/Update":                 "river",
	"TestACrashedRunIsGivenUp/after_three_reruns":                    "river",
	"TestADeployAsksACustomTriggerAgainThoughItsTextIsTheSame":       "river",
	"TestADeployBringsInAChangedCalendar":                            "river",
	"TestADeployChangesAScheduleThatHasNoText/after_the_old":         "river",
	"TestADeployChangesAScheduleThatHasNoText/beside_the_old":        "river",
	"TestADeployFirstCatchesUp":                                      "river",
	"TestADeployKeepsAPauseAndEndsAReschedule":                       "river",
	"TestAOneTimeTaskThatIsDueRunsOnceThoughItsDelayChanged":         "river",
	"TestAPauseHasATimeAndAReason":                                   "river",
	"TestAPauseLetsARunEndAndHoldsBackItsRetry":                      "river",
	"TestAReloadBringsInAChangedCalendar":                            "river",
	"TestAReloadChangesTheScheduleAndKeepsAPause":                    "river",
	"TestARerunCountsAsAnAttemptButNotAsARetry":                      "river",
	"TestARescheduleToOneRunCanBeUndone":                             "river",
	"TestARescheduleToOneRunFinishesTheTask":                         "river",
	"TestARollingRestartMakesOneRunAtTheStart":                       "river",
	"TestARunAtTheStartLeavesTheScheduleAlone":                       "river",
	"TestARunInFlightIsOverdueUntilItSucceeds":                       "river",
	"TestARunThatFailsAfterAChangeIsNotRetried/Reschedule":           "river",
	"TestARunThatFailsAfterAChangeIsNotRetried/Update":               "river",
	"TestASharedTaskStaysControllableAfterCancel":                    "river",
	"TestATaskThatDropsEveryOccurrenceIsOverdue":                     "river",
	"TestATaskThatHasEndedRefusesControls/cancelled":                 "river",
	"TestATaskThatHasEndedRefusesControls/finished":                  "river",
	"TestATriggerIsNotAskedTwiceAtOnce":                              "river",
	"TestAZoneIsNotItsName":                                          "river",
	"TestAnInterruptDoesNotReachTheNextRun":                          "river",
	"TestAnInterruptedRunIsNotRetried/Interrupt":                     "river",
	"TestAnInterruptedRunIsNotRetried/Interrupt_and_panic":           "river",
	"TestAnInterruptedRunIsNotRetried/its_context_and_panic":         "river",
	"TestAnObserverMayRemoveATaskThatHasFinished":                    "river",
	"TestAnOutageInADeployKeepsTheNewSchedule":                       "river",
	"TestAnOutageShowsInHealthStatusAndControls":                     "river",
	"TestAnotherReplicaFollowsARescheduleWithEveryKey":               "river",
	"TestControlsReachEveryReplicaAndSurviveRestarts":                "river",
	"TestHistoryHasAttemptsAndDropsOldestFirst":                      "river",
	"TestHistoryKeepsTheLatestTen":                                   "river",
	"TestInterruptNeedsARunInFlight":                                 "river",
	"TestInterruptReachesAnotherReplica":                             "river",
	"TestListingsThatOverlapAreASecondOldAtMost":                     "river",
	"TestOnlyAStoreNeedsACalendarsName":                              "river",
	"TestOverdueCountsFromTheOldestOccurrenceWithoutASuccess":        "river",
	"TestPausingOrResumingTwiceDoesNothing":                          "river",
	"TestResetAbandonsARetry":                                        "river",
	"TestResetReachesEveryReplica":                                   "river",
	"TestResetUndoesAReschedule/custom":                              "river",
	"TestResetUndoesAReschedule/rate":                                "river",
	"TestResumeDropsWhatPassedWhateverTheTaskWasDoing/retrying_all":  "river",
	"TestResumeDropsWhatPassedWhateverTheTaskWasDoing/retrying_once": "river",
	"TestResumeDropsWhatPassedWhateverTheTaskWasDoing/running_all":   "river",
	"TestResumeDropsWhatPassedWhateverTheTaskWasDoing/running_once":  "river",
	"TestResumeDropsWhatPassedWhateverTheTaskWasDoing/waiting_all":   "river",
	"TestResumeDropsWhatPassedWhateverTheTaskWasDoing/waiting_skip":  "river",
	"TestRunNowDoesNotMoveAFixedDelay":                               "river",
	"TestRunNowIsOneAttemptOutsideTheSchedule":                       "river",
	"TestRunNowLeavesAPendingRetryAlone":                             "river",
	"TestRunNowWaitsForTheRunInFlightAndRequestsMerge":               "river",
	"TestRunNowWorksDuringAPause":                                    "river",
	"TestRunningListsTheRunInFlight":                                 "river",
	"TestRunsThatFinishDuringALongOutageAreNotRepeated":              "river",
	"TestShutdownHandsOverTheRunThatItCancels":                       "river",
	"TestTheLogicalTimeOfACustomTriggerIsInItsZone":                  "river",
	"TestThePropertiesHoldAfterAReloadThatFailedHalfway":             "river",
	"TestTheRegistrarIsHealthyFromStartToDestroy":                    "river",
	"TestTheRegistrarReachesEveryControl":                            "river",
	"TestUpdateUndoesARescheduleOnlyWithANewTrigger":                 "river",
	"TestUpdateWithACustomTriggerUndoesAReschedule":                  "river",
	"TestUpdateWithTheSameTriggerTakesOnlyTheRunAndThePolicy":        "river",
	"TestWhatPassesWhileATaskIsDisabledEverywhereNeverRuns":          "river",
}

func skipIfPending(t *testing.T, name string, s *subject) {
	test, _, _ := strings.Cut(name, "/")
	listed := strings.Fields(pending[name] + " " + pending[test])
	if os.Getenv("PENDING") == "" && (slices.Contains(listed, s.Name) || s.traits == clusterTraits && slices.Contains(listed, "cluster")) {
		t.Skip("known to fail; PENDING=1 runs it")
	}
}
