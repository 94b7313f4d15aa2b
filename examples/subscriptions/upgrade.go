package main

import "encoding/json"

// UnmarshalJSON also reads the data of an earlier release, which was the tenant's id alone. Stored
// instances outlast a deploy, so keep this until the last of those has run.
//
// A field that is only added or dropped needs no such method.
func (r *Reminder) UnmarshalJSON(data []byte) error {
	var tenant string
	if json.Unmarshal(data, &tenant) == nil {
		*r = Reminder{Tenant: tenant}
		return nil
	}
	type fields Reminder // It lacks this method, which would otherwise call itself.
	return json.Unmarshal(data, (*fields)(r))
}
