/* librdkafka's mock cluster of three brokers, on loopback. It prints their addresses, then answers
 * each line of standard input with one of its own, until that ends:
 *
 *     down BROKER, up BROKER      stop or start a broker
 *     fail API_KEY ERROR          answer the next such request with that error code
 *     deny TOPIC ERROR            give that code in the topic's metadata
 *     create TOPIC PARTITIONS
 *     produce TOPIC PARTITION KEY HEADER HEADER_VALUE VALUE
 *     committed TOPIC GROUP       the sum of the group's offsets
 *     dump TOPIC                  every message's value, a line each, before the answer */
#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BROKERS = 3, MAX_PARTITIONS = 4, WAIT_MS = 60000, MAX_WORDS = 7, LINE_SIZE = 1024 };

static rd_kafka_t *new_client(rd_kafka_type_t type, const char *brokers, const char *group)
{
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set(conf, "log_level", "0", NULL, 0);
    rd_kafka_conf_set(conf, "bootstrap.servers", brokers, NULL, 0);
    rd_kafka_conf_set(conf, "group.id", group, NULL, 0);
    rd_kafka_conf_set(conf, "enable.auto.commit", "false", NULL, 0);
    rd_kafka_conf_set(conf, "enable.partition.eof", "true", NULL, 0);
    rd_kafka_conf_set(conf, "fetch.wait.max.ms", "10", NULL, 0);
    return rd_kafka_new(type, conf, NULL, 0);
}

static int32_t number(const char *word)
{
    return (int32_t)strtol(word, NULL, 10);
}

static rd_kafka_topic_partition_list_t *partitions_of(const char *topic)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(MAX_PARTITIONS);
    for (int32_t i = 0; i < MAX_PARTITIONS; i++)
        rd_kafka_topic_partition_list_add(list, topic, i)->offset = RD_KAFKA_OFFSET_BEGINNING;
    return list;
}

static int64_t committed(const char *brokers, const char *topic, const char *group)
{
    rd_kafka_t *client = new_client(RD_KAFKA_CONSUMER, brokers, group);
    rd_kafka_topic_partition_list_t *list = partitions_of(topic);
    int64_t sum = rd_kafka_committed(client, list, WAIT_MS) ? -1 : 0;
    for (int32_t i = 0; i < list->cnt; i++)
        sum += list->elems[i].offset > 0 ? list->elems[i].offset : 0;
    rd_kafka_topic_partition_list_destroy(list);
    rd_kafka_destroy(client);
    return sum;
}

static int64_t dump(const char *brokers, const char *topic)
{
    rd_kafka_t *client = new_client(RD_KAFKA_CONSUMER, brokers, "dump");
    rd_kafka_topic_partition_list_t *list = partitions_of(topic);
    rd_kafka_assign(client, list);
    int32_t unfinished = list->cnt;
    rd_kafka_message_t *message = NULL;
    while (unfinished > 0 && (message = rd_kafka_consumer_poll(client, WAIT_MS))) {
        if (!message->err)
            printf("> %.*s\n", (int)message->len, (const char *)message->payload);
        unfinished -= message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
        rd_kafka_message_destroy(message);
    }
    rd_kafka_topic_partition_list_destroy(list);
    rd_kafka_destroy(client);
    return unfinished;
}

static int64_t produce(const char *brokers, char *const *words)
{
    rd_kafka_t *client = new_client(RD_KAFKA_PRODUCER, brokers, "");
    rd_kafka_producev(client, RD_KAFKA_V_TOPIC(words[1]), RD_KAFKA_V_PARTITION(number(words[2])),
                      RD_KAFKA_V_KEY(words[3], strlen(words[3])),
                      RD_KAFKA_V_HEADER(words[4], words[5], -1),
                      RD_KAFKA_V_VALUE(words[6], strlen(words[6])), RD_KAFKA_V_END);
    const rd_kafka_resp_err_t error = rd_kafka_flush(client, WAIT_MS);
    rd_kafka_destroy(client);
    return error;
}

/* A broker lists no partitions for such a topic, and librdkafka 2.8 crashes if the mock does. */
static void deny(rd_kafka_mock_cluster_t *cluster, const char *topic, rd_kafka_resp_err_t error)
{
    (void)rd_kafka_mock_topic_create(cluster, topic, 0, 1);
    rd_kafka_mock_topic_set_error(cluster, topic, error);
}

static int64_t obey(rd_kafka_mock_cluster_t *cluster, char *const *words)
{
    const char *brokers = rd_kafka_mock_cluster_bootstraps(cluster);
    const char *verb = words[0];
    if (strcmp(verb, "down") == 0)
        return rd_kafka_mock_broker_set_down(cluster, number(words[1]));
    if (strcmp(verb, "up") == 0)
        return rd_kafka_mock_broker_set_up(cluster, number(words[1]));
    if (strcmp(verb, "create") == 0)
        return rd_kafka_mock_topic_create(cluster, words[1], number(words[2]), BROKERS);
    if (strcmp(verb, "produce") == 0)
        return produce(brokers, words);
    if (strcmp(verb, "committed") == 0)
        return committed(brokers, words[1], words[2]);
    if (strcmp(verb, "dump") == 0)
        return dump(brokers, words[1]);
    if (strcmp(verb, "fail") == 0)
        rd_kafka_mock_push_request_errors(cluster, (int16_t)number(words[1]), 1, number(words[2]));
    else if (strcmp(verb, "deny") == 0)
        deny(cluster, words[1], number(words[2]));
    else
        return -1;
    return 0;
}

int main(void)
{
    rd_kafka_t *host = new_client(RD_KAFKA_PRODUCER, "", "");
    rd_kafka_mock_cluster_t *cluster = rd_kafka_mock_cluster_new(host, BROKERS);
    if (!cluster)
        return EXIT_FAILURE;
    puts(rd_kafka_mock_cluster_bootstraps(cluster));
    char line[LINE_SIZE];
    while (fflush(stdout) == 0 && fgets(line, sizeof line, stdin)) {
        char *words[MAX_WORDS];
        char *rest = line;
        for (size_t i = 0; i < MAX_WORDS; i++)
            words[i] = rest ? strsep(&rest, " \n") : "";
        printf("%lld\n", (long long)obey(cluster, words));
    }
    rd_kafka_mock_cluster_destroy(cluster);
    rd_kafka_destroy(host);
    return EXIT_SUCCESS;
}
