//go:build linux

package supervise

import (
	"encoding/json"
	"io"
)

// order is a Job on its way to the supervisor. Env and Secrets travel as bytes,
// since JSON would replace whatever in a binary secret is not UTF-8.
type order struct {
	Job

	Env, Secrets [][]byte
}

func sendJob(to io.Writer, job Job) error {
	return json.NewEncoder(to).Encode(order{job, convert[[]byte](job.Env), convert[[]byte](job.Secrets)})
}

func receiveJob(from io.Reader) (Job, error) {
	var received order
	err := json.NewDecoder(from).Decode(&received)
	job := received.Job
	job.Env, job.Secrets = convert[string](received.Env), convert[string](received.Secrets)
	return job, err
}

func convert[To, From string | []byte](values []From) (converted []To) {
	for _, value := range values {
		converted = append(converted, To(value))
	}
	return converted
}
