package storetest

import (
	"crypto/rand"
	"testing"

	"github.com/springtime/springtime/cluster/store"
)

// Run tests a store, in namespaces of its own. Each call of open connects another replica to the same data.
func Run(t *testing.T, open func(*testing.T) store.Store) {
	run(t, open, []test{
		{"AWriteFollowsVersions", bySwapAndByPut(aWriteFollowsVersions)},
		{"ANewRowMayBeTooLate", bySwapAndByPut(aNewRowMayBeTooLate)},
		{"AWriteReplacesEveryField", bySwapAndByPut(aWriteReplacesEveryField)},
		{"AWriteMayKeepTheData", bySwapAndByPut(aWriteMayKeepTheData)},
		{"ARemovalLeavesNothing", bySwapAndByPut(aRemovalLeavesNothing)},
		{"AWriteClearsTheClaim", bySwapAndByPut(aWriteClearsTheClaim)},
		{"ABatchIsAppliedSwapBySwap", bySwapAndByPut(aBatchIsAppliedSwapBySwap)},
		{"APairIsAppliedWhole", aPairIsAppliedWhole},
		{"AnUnknownTransactionIsRefused", anUnknownTransactionIsRefused},
		{"ListFollowsTheKeys", listFollowsTheKeys},
		{"OwedGivesTheEarliest", owedGivesTheEarliest},

		{"TheClockIsInMicroseconds", theClockIsInMicroseconds},
		{"PeekGivesTheEarliestOfEachQueue", peekGivesTheEarliestOfEachQueue},
		{"AClaimMovesRowsToRunning", aClaimMovesRowsToRunning},
		{"AClaimTakesTheEarliest", aClaimTakesTheEarliest},
		{"AClaimMayBeginAtATime", aClaimMayBeginAtATime},
		{"AClaimIsDueAfterItsLease", aClaimIsDueAfterItsLease},
		{"QueuedGivesTheEarliest", queuedGivesTheEarliest},
		{"QueuesAreNamedInOrder", queuesAreNamedInOrder},
		{"ACountStopsAtItsLimit", aCountStopsAtItsLimit},
		{"ARowNeedsAQueueAndATimeToBeDue", aRowNeedsAQueueAndATimeToBeDue},
		{"ACountMayBeOfLaterRows", aCountMayBeOfLaterRows},

		{"AWriteSetsTheGroup", bySwapAndByPut(aWriteSetsTheGroup)},
		{"GroupsAreNamedInOrder", groupsAreNamedInOrder},
		{"AClaimTakesOfEachGroup", aClaimTakesOfEachGroup},
		{"AClaimOfTheQueueTakesGroupedRows", aClaimOfTheQueueTakesGroupedRows},
		{"ACountMayBeOfSomeGroups", aCountMayBeOfSomeGroups},
		{"AThousandGroups", aThousandGroups},

		{"EntriesGoWithTheirSwap", bySwapAndByPut(entriesGoWithTheirSwap)},
		{"AnEntryIsWrittenOnce", bySwapAndByPut(anEntryIsWrittenOnce)},
		{"HistoryIsReadInPages", historyIsReadInPages},
		{"HistoryIsFiltered", historyIsFiltered},
		{"HistoryIsPrunedInSteps", historyIsPrunedInSteps},
		{"HistoryIsErasedByPrefix", historyIsErasedByPrefix},

		{"TextStaysText", bySwapAndByPut(textStaysText)},
		{"TextIsInByteOrder", textIsInByteOrder},
		{"NameAndKeyAreApart", nameAndKeyAreApart},
		{"TimesAreExact", bySwapAndByPut(timesAreExact)},
		{"LargeRows", bySwapAndByPut(largeRows)},
		{"LargeBatches", bySwapAndByPut(largeBatches)},
		{"NamespacesAreApart", namespacesAreApart},

		{"SignalsReachTheirNamespace", signalsReachTheirNamespace},

		{"OneRivalCreatesARow", bySwapAndByPut(oneRivalCreatesARow)},
		{"RivalsLoseNoWrite", bySwapAndByPut(rivalsLoseNoWrite)},
		{"RivalsClaimEachRowOnce", rivalsClaimEachRowOnce},
		{"AClaimAndAWriteExcludeEachOther", bySwapAndByPut(aClaimAndAWriteExcludeEachOther)},
	})
}

type test struct {
	name string
	run  func(subject)
}

func run(t *testing.T, open func(*testing.T) store.Store, tests []test) {
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			test.run(subject{T: t, open: open, store: open(t), namespace: newNamespace()})
		})
	}
}

func newNamespace() string { return "storetest-" + rand.Text() }

// bySwapAndByPut runs a test once with each way to write.
func bySwapAndByPut(test func(subject)) func(subject) {
	return func(s subject) {
		for _, method := range []string{"Swap", "Put"} {
			s.Run(method, func(t *testing.T) {
				test(subject{T: t, open: s.open, store: s.store, namespace: newNamespace(), byPut: method == "Put"})
			})
		}
	}
}
