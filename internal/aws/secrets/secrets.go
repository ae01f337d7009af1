// Package secrets fetches a plan's secrets from Secrets Manager and SSM. No
// error of this package holds any part of a value.
package secrets

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/format/plan"
)

const (
	patience = 2 * time.Minute
	// Linux takes 128 KiB for one variable, with its name.
	maxValueSize = 127 << 10
)

// Fetch returns the secret's value, fit for an environment variable. It retries
// by cause until ctx ends or two minutes have passed.
func Fetch(ctx context.Context, client *awsapi.Client, secret plan.Secret) (string, error) {
	return fetch(ctx, client, secret, variable)
}

// FetchForFile is Fetch for a value that may hold any bytes.
func FetchForFile(ctx context.Context, client *awsapi.Client, secret plan.Secret) (string, error) {
	return fetch(ctx, client, secret, pick)
}

func fetch(ctx context.Context, client *awsapi.Client, secret plan.Secret, take func(value, key string) (string, error)) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	kind, id, get := "Secrets Manager secret", secret.SecretsManager.Text, getSecret
	if secret.SSM.IsSet() {
		kind, id, get = "SSM parameter", secret.SSM.Text, getParameter
	}
	if parsed, err := arn.Parse(id); err == nil {
		client = client.In(parsed.Region)
	}
	var value string
	err := awsapi.Retry(ctx, awsapi.APIBackoff, func() (err error) {
		value, err = get(ctx, client, id, secret.Version.Text)
		return err
	})
	if err == nil {
		value, err = take(value, secret.Key)
	}
	if err != nil {
		return "", fmt.Errorf("%s %s: %w", kind, id, err)
	}
	return value, nil
}

type secretRequest struct {
	SecretID     string `json:"SecretId"`
	VersionID    string `json:"VersionId,omitempty"`
	VersionStage string `json:"VersionStage,omitempty"`
}

func getSecret(ctx context.Context, client *awsapi.Client, id, version string) (string, error) {
	// Any text of this length can be a version's id, and any text at all a stage.
	if len(version) >= 32 && len(version) <= 64 {
		value, err := getSecretValue(ctx, client, secretRequest{SecretID: id, VersionID: version})
		if !awsapi.HasCode(err, "ResourceNotFoundException") {
			return value, err
		}
	}
	return getSecretValue(ctx, client, secretRequest{SecretID: id, VersionStage: version})
}

func getSecretValue(ctx context.Context, client *awsapi.Client, request secretRequest) (string, error) {
	var answer struct {
		SecretString *string
		SecretBinary []byte
	}
	if err := client.JSON(ctx, awsapi.SecretsManager, "GetSecretValue", request, &answer); err != nil {
		return "", err
	}
	if answer.SecretString != nil {
		return *answer.SecretString, nil
	}
	if answer.SecretBinary == nil {
		return "", errNoValue
	}
	return string(answer.SecretBinary), nil
}

var errNoValue = errors.New("the answer holds no value")

func getParameter(ctx context.Context, client *awsapi.Client, name, version string) (string, error) {
	if version != "" {
		name += ":" + version
	}
	request := struct {
		Name           string
		WithDecryption bool
	}{name, true}
	var answer struct{ Parameter struct{ Value *string } }
	if err := client.JSON(ctx, awsapi.SSM, "GetParameter", request, &answer); err != nil {
		return "", err
	}
	if answer.Parameter.Value == nil {
		return "", errNoValue
	}
	return *answer.Parameter.Value, nil
}

// variable picks the key, if there is one, and checks that a process can be given the result.
func variable(value, key string) (string, error) {
	value, err := pick(value, key)
	if err != nil {
		return "", err
	}
	if strings.ContainsRune(value, 0) {
		return "", errors.New("the value has a NUL byte, which no environment variable can hold; store it in base64")
	}
	if len(value) > maxValueSize {
		return "", fmt.Errorf("the value is over %d KiB, which is too large for an environment variable", maxValueSize>>10)
	}
	return value, nil
}

func pick(value, key string) (string, error) {
	if key == "" {
		return value, nil
	}
	return member(value, key)
}

// member returns a string's text, and any other member as it is written.
func member(document, key string) (string, error) {
	var members map[string]json.RawMessage
	if json.Unmarshal([]byte(strings.TrimPrefix(document, "\ufeff")), &members) != nil {
		return "", fmt.Errorf("key %q was asked for, but the value is not a JSON object", key)
	}
	raw := members[key]
	if raw == nil || string(raw) == "null" {
		return "", fmt.Errorf("the value has no key %q, or it is null", key)
	}
	text := string(raw)
	_ = json.Unmarshal(raw, &text) // Only a string replaces the text.
	return text, nil
}
