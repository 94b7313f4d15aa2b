package cronexpr

import "github.com/springtime/springtime/internal/times/words"

// Words returns the schedule in English, without its zone.
func (s *Schedule) Words() string {
	if period := s.Every(); period != 0 {
		return "every " + words.Duration(period)
	}
	return s.WordsOn(s.DateWords())
}

// WordsOn is Words with other words for the dates.
func (s *Schedule) WordsOn(dates string) string {
	times := words.Times(s.times()).On(dates)
	if s.HasYears() {
		times += ", in " + yearWords(s.rare.years)
	}
	return times
}
