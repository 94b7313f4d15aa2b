package api

// A Verb is a control.
type Verb string

// The verbs. Package admin documents them.
const (
	Pause            Verb = "pause"
	Resume           Verb = "resume"
	ResumeAndCatchUp Verb = "resumeAndCatchUp"
	RunNow           Verb = "runNow"
	Retry            Verb = "retry"
	Reschedule       Verb = "reschedule"
	Reset            Verb = "reset"
	Interrupt        Verb = "interrupt"
	Cancel           Verb = "cancel"
	Forget           Verb = "forget"
	StartBackfill    Verb = "backfill"
	CancelBackfill   Verb = "cancelBackfill"
	Delete           Verb = "delete"
	RetryAll         Verb = "retryAll"
	DeleteAll        Verb = "deleteAll"
	ForgetInstances  Verb = "forgetInstances"
)

// MaxPage is the most tasks, instances or records in one answer, and the most keys in one command.
const MaxPage = 100

// A Command is the body of a control request.
type Command struct {
	Verb     Verb              `json:"verb"`
	Task     string            `json:"task"`
	Schedule map[string]string `json:"schedule,omitempty"`
	Reason   string            `json:"reason,omitempty"`
	// Key is a pointer, so that an empty one is not taken for the whole method.
	Key  *string  `json:"key,omitempty"`
	Keys []string `json:"keys,omitzero"`

	Prefix     string `json:"prefix,omitempty"`
	OnlyFailed bool   `json:"onlyFailed,omitempty"`
	All        bool   `json:"all,omitempty"`
	Timeout    string `json:"timeout,omitempty"`

	From        string `json:"from,omitempty"`
	To          string `json:"to,omitempty"`
	OnlyMissing bool   `json:"onlyMissing,omitempty"`

	Seen Seen `json:"seen,omitzero"`
}

// Seen is what the sender of a command was looking at. The command is refused if a part that is given has changed.
type Seen struct {
	Schedule     *Schedule `json:"schedule,omitempty"`
	Next         Time      `json:"next,omitzero"`
	Failed       Time      `json:"failed,omitzero"`
	RunningSince Time      `json:"runningSince,omitzero"`
	// Count is the most occurrences or instances that the command may reach.
	Count *int `json:"count,omitempty"`
}

// A Result is the answer to a control of many instances, and to any request that failed.
type Result struct {
	Count *int   `json:"count,omitempty"`
	Error string `json:"error,omitempty"`
}
