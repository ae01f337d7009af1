package awsapi

import (
	"context"
	"net/url"
)

// Tags makes one call to DescribeTags.
func (c *Client) Tags(ctx context.Context, instanceID string) (map[string]string, error) {
	var result struct {
		Tags []struct {
			Key   string `xml:"key"`
			Value string `xml:"value"`
		} `xml:"tagSet>item"`
	}
	err := c.Query(ctx, EC2, "DescribeTags", url.Values{"Filter.1.Name": {"resource-id"}, "Filter.1.Value.1": {instanceID}}, &result)
	tags := map[string]string{}
	for _, tag := range result.Tags {
		tags[tag.Key] = tag.Value
	}
	return tags, err
}
